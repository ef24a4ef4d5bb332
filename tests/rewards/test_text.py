import pytest

from vlrl import Sample
from vlrl.records import Example
from vlrl.rewards.text.answer import answer
from vlrl.rewards.text.format import format

THINKING = "<|im_start|>assistant\n<think>\n"
NOT_THINKING = "<|im_start|>assistant\n<think>\n\n</think>\n\n"


def score(completion, truth, **options):
    return answer(Sample(Example("a", target={"answer": truth}), completion), **options)


@pytest.mark.parametrize(
    ("completion", "truth"),
    [
        ("Yes.", "Yes"),
        (" **New  York** <end_of_utterance>", "new york"),
        ("<think>dog?</think><answer>Cat</answer>", "cat"),
        ("It purrs, so the answer is: cat.", "cat"),
        ('```json\n{"answer": "cat"}\n```', "cat"),
        (r"\boxed{\text{cat}}", "cat"),
        ("1,000", 1000),
        ("5.0", "5"),
        (".5", 0.5),
        ("0.0", "0"),
        ("−3", -3),
        ("12%", 12),
        ("three", 3),
        ("(B)", "B"),
        ("Option B", "(B)"),
        ("B. A dog's bowl", "B"),
        ("B. Vitamin C", "B"),
        ("B\n\nExplanation: A is too small, and so is (C).", "B"),
        ("**B**\n\n**Explanation:** The answer is found by counting.", "B"),
        ("Answer: B\nReason: it barks, so the answer is B.", "B"),
        ("B\n\nIt has four legs.", "B"),
        ("The correct option is B", "B"),
        ("Option B is correct.", "B"),
        ("Let me see.\nReasoning: it barks.\nThe answer is B", "B"),
        ("cat\n\nExplanation: it purrs.", "cat"),
    ],
)
def test_spelling_does_not_matter(completion, truth):
    assert score(completion, truth).value == 1


@pytest.mark.parametrize(
    ("completion", "truth"),
    [
        ("", "cat"),
        ("cat or dog", "cat"),
        ("not cat", "cat"),
        ("ca", "cat"),
        ("<answer>dog</answer><answer>cat</answer>", "cat"),
        ("Answer: dog\nAnswer: cat", "cat"),
        ("2008", 2010),
        ("-5", 5),
        (".5", 5),
        ("1,5", 15),
        ("12345678901234567891", "12345678901234567890"),
        ("nan", 1),
        ("C", "C++"),
        ("!", "?"),
        ("A dog", "A"),
        ("(A) or (B)", "A"),
        ("A. cat B. dog", "A"),
        ("A, B, C", "A"),
        ("B. Vitamin C", "C"),
        ("B. Vitamin C or D", "B"),
        ("B. Maybe C", "B"),
        ("B\nC", "B"),
        ("B. Vitamin C\nC. Vitamin D", "B"),
        ("B\n\nExplanation: the answer is C", "B"),
        ("B\n\nExplanation: the answer is C", "C"),
        ("Answer: cat\nExplanation: the answer is dog", "cat"),
        ("The correct option is B or C", "B"),
        ("The incorrect option is B", "B"),
    ],
)
def test_near_misses_and_hedges_score_nothing(completion, truth):
    assert score(completion, truth).value == 0


@pytest.mark.parametrize(
    ("completion", "truth", "value"),
    [("95.1", 100, 1), ("105", 100, 1), ("105.2", 100, 0), ("-96", -100, 1), ("2008", 2010, 0)],
)
def test_tolerance_is_relative_to_the_target_and_spares_no_year(completion, truth, value):
    assert score(completion, truth, tolerance=0.05).value == value


@pytest.mark.parametrize(
    ("completion", "truth", "value"),
    [
        ("3, 7, 5", [3, 7, 5], 1),
        (" [3,7,5.0].", [3, 7, 5], 1),
        ("3 7 5", [3, 7, 5], 1),
        ("3, 7, and 5", [3, 7, 5], 1),
        ("3, 7 and 5", [3, 7, 5], 1),
        ("3 7 and 5", [3, 7, 5], 1),
        ("1,000 and 2,500", [1000, 2500], 1),
        ("Red, black and white", ["red", "black and white"], 1),
        ("3, 7 or 5", [3, 7, 5], 1 / 3),
        ("3, 7 and 5 and 1", [3, 7, 5], 3 / 4),
        ("3,7,500", [3, 7, 500], 1),
        ("1,000, 2,500", [1000, 2500], 1),
        ("3, 5, 7", [3, 7, 5], 1 / 3),
        ("3, 7", [3, 7, 5], 2 / 3),
        ("3, 7, 5, 1, 2, 4", [3, 7, 5], 1 / 2),
        (",", [3, 7, 5], 0),
    ],
)
def test_a_list_scores_the_share_of_positions_right(completion, truth, value):
    assert score(completion, truth).value == pytest.approx(value)


def test_a_wrong_answer_is_not_an_unparsed_one():
    assert not score("dog", "cat").unparsed
    assert score("<think>cat", "cat").unparsed


@pytest.mark.parametrize(("prefill", "opening"), [("", "<think>"), (THINKING, "")])
def test_format_spans_lines_with_or_without_a_prefilled_think(prefill, opening):
    completion = opening + "a\nb</think>\n<answer>[1.5, 2, 30, 40]</answer>"
    sample = Sample(Example("a"), completion, prefill=prefill)
    assert (format(sample).value, sample.box()) == (1, (1.5, 2, 30, 40))


@pytest.mark.parametrize(
    ("prefill", "completion", "value"),
    [
        ("", "<think>a</think><answer>b</answer>\n<|im_end|>", 1),
        ("", "<think>a</think><answer>b</answer><end_of_turn><eos>", 1),
        ("", "<think><pad></think><answer>b</answer>", 0),
        ("", "<think>a</think><answer>b</answer><|im_end|>c", 0),
        ("", "<think>a</think><answer>b</answer><thinking>c", 0),
        (NOT_THINKING, "<answer>b</answer>", 1),
        ("", "<answer>b</answer>", 0),
        ("", "a</think><answer>b</answer>", 0),
        ("", "<think> </think><answer>b</answer>", 0),
        ("", "<think>a</think><answer></answer>", 0),
        ("", "<think>a</think>so<answer>b</answer>", 0),
        ("", "<think>a</think><answer>b</answer><answer>c</answer>", 0),
        (THINKING, "<think>a</think><answer>b</answer>", 0),
        (THINKING, "<answer>b</answer>", 0),
    ],
)
def test_format_wants_exactly_two_full_blocks(prefill, completion, value):
    assert format(Sample(Example("a"), completion, prefill=prefill)).value == value


@pytest.mark.parametrize("piece", ["\n", " ", "*", ". ", "vitamin c ", "answer: b\n", " and"])
@pytest.mark.parametrize("opening", ["B. ", "B\nExplanation: "])
def test_an_answer_that_repeats_itself_is_read_to_the_end(opening, piece):
    for truth in ("C", [3, 7]):
        assert score(opening + piece * (100_000 // len(piece)) + "?", truth).value == 0
