import random

import pytest

from vlrl import Box, InputError, Sample
from vlrl.coordinates import CONVENTIONS, can_write_answer, write_answer, write_prompt
from vlrl.records import Example, Frame, Size
from vlrl.scoring import Scorer

FRAME = Frame(Size(1920, 1080), seen=Size(1316, 728))
PIXELS, PERCENT = CONVENTIONS["pixels"], CONVENTIONS["percent"]
BOXES = [[480, 270, 960, 540], [1000, 100, 1900, 1000]]
HOOK = [[0, 0], [900, 0], [900, 90], [90, 90], [90, 810], [900, 810], [900, 900], [0, 900]]

every_convention = pytest.mark.parametrize("convention", CONVENTIONS.values(), ids=CONVENTIONS)


def row(task, prompt="the dog", **target):
    return Example("a", prompt, task, target=target)


def read(completion, convention):
    return Sample(Example("a"), completion, CONVENTIONS[convention], FRAME)


@pytest.mark.parametrize(
    ("convention", "completion"),
    [
        ("pixels", "[480, 270, 960, 540]"),
        ("qwen2.5-vl", "[329,182,658,364]"),
        ("qwen2-vl", "[250,250,500,500]"),
        ("qwen3-vl", "[250,250,500,500]"),
        ("internvl", "[250,250,500,500]"),
    ],
)
def test_every_unit_comes_back_as_original_pixels(convention, completion):
    assert read(completion, convention).box() == (480, 270, 960, 540)


def test_the_unit_is_never_guessed_from_the_values():
    assert read("[0.1, 0.1, 0.5, 0.5]", "pixels").box() == (0.1, 0.1, 0.5, 0.5)
    assert read("[0, 0, 1920, 1080]", "qwen3-vl").box().x2 == pytest.approx(1.92 * 1920)


def test_percent_floors_and_reads_the_centre_of_a_bin():
    example = row("grounding", boxes=[[249, 377, 1920, 1080]])
    assert write_answer(example, PERCENT, FRAME) == "[12, 34, 99, 99]"
    assert read("[12, 34, 99, 99]", "percent").box() == pytest.approx((240, 372.6, 1910.4, 1074.6))
    assert read("[-5, -5, 100, 700]", "percent").box() == (0, 0, 1920, 1080)


@pytest.mark.parametrize(
    ("convention", "written"),
    [
        ("pixels", "[480, 270, 960, 540]"),
        ("qwen2.5-vl", '[{"bbox_2d": [329, 182, 658, 364], "label": "the dog"}]'),
        ("qwen3-vl", '[{"bbox_2d": [250, 250, 500, 500], "label": "the dog"}]'),
        ("internvl", "<ref>the dog</ref><box>[[250, 250, 500, 500]]</box>"),
        (
            "qwen2-vl",
            "<|object_ref_start|>the dog<|object_ref_end|>"
            "<|box_start|>(250,250),(500,500)<|box_end|>",
        ),
    ],
)
def test_a_box_is_written_in_the_familys_syntax(convention, written):
    assert write_answer(row("grounding", boxes=BOXES), CONVENTIONS[convention], FRAME) == written


@every_convention
def test_boxes_round_trip_within_half_a_step(convention):
    rng = random.Random(0)
    for _ in range(100):
        (x1, x2), (y1, y2) = (sorted(rng.uniform(0, side) for _ in "ab") for side in FRAME.size)
        example = row("grounding", boxes=[Box(x1, y1, x2, y2)])
        box = read(write_answer(example, convention, FRAME), convention.name).box()
        assert box == pytest.approx((x1, y1, x2, y2), abs=9.6 if convention is PERCENT else 0.96)


@every_convention
@pytest.mark.parametrize(
    "example",
    [
        row("grounding", boxes=BOXES[:1]),
        row("grounding", 'the "cell" at (3, 4), by [1, 2, 3, 4]', boxes=BOXES[:1]),
        row("grounding", boxes=[]),
        row("detection", boxes=BOXES, labels=["Red blood cell", "7"]),
        row("detection", boxes=BOXES, labels=["box", "position"]),
        row("detection", boxes=BOXES, labels=["猫", 'a 12" pizza (hot)']),
        row("detection", boxes=BOXES),
        row("detection", boxes=[], labels=[]),
        row("click", "the cell at (3, 4)", boxes=[[100, 50, 140, 70]]),
        row("click", polygons=[HOOK]),
        row("click", boxes=[]),
        row("temporal", span=[0, 6.25]),
        row("answer", answer="Yes."),
        row("answer", answer=0),
        row("answer", answer=-1e-7),
        row("answer", answer=[3, 7, 5]),
        row("answer", answer=["Paris, France", 1000]),
    ],
    ids=lambda example: example.task,
)
def test_a_written_answer_earns_its_tasks_reward(example, convention):
    sample = Sample(example, write_answer(example, convention, FRAME), convention, FRAME)
    with Scorer(None) as scorer:
        [score] = scorer.score([sample])
    assert score.value > (0.92 if convention is PERCENT else 0.99), sample.completion


def test_answers_that_need_no_image():
    assert write_answer(row("answer", answer=[3, 7, 5]), PERCENT, None) == "3, 7, 5"
    assert write_answer(row("temporal", span=[2, 6.5]), PERCENT, None) == "[2.0, 6.5]"
    assert write_answer(Example("a", response="Hi", target={"answer": 1}), PERCENT, None) == "Hi"


def test_a_row_with_nothing_to_write_is_refused():
    assert can_write_answer(Example("a", response="Hi"))
    assert not can_write_answer(row("mine", boxes=BOXES))
    with pytest.raises(InputError, match="no response"):
        write_answer(row("grounding"), PIXELS, None)
    with pytest.raises(InputError, match="refer to an image"):
        write_answer(row("grounding", boxes=BOXES), PERCENT, None)


def test_the_tasks_prompt_asks_in_the_models_convention():
    assert write_prompt(row("grounding"), PERCENT, None) == (
        "Find the dog. Answer with its box as [x1, y1, x2, y2], from 0 to 99."
    )
    assert "bbox_2d" in write_prompt(row("detection"), CONVENTIONS["qwen3-vl"], None)


def test_only_the_templates_own_placeholders_are_filled():
    template = 'Reply {"a": {b}} to {prompt}. {format}'
    prompt = write_prompt(row("answer", r"{format} \1 {prompt}"), PIXELS, template)
    assert prompt == r'Reply {"a": {b}} to {format} \1 {prompt}.'


@pytest.mark.parametrize("prompt", ["the dog.", "which dog?", "狗。"])
def test_a_prompt_gets_no_second_full_stop(prompt):
    assert write_prompt(row("grounding", prompt), PIXELS, "Find {prompt}.") == f"Find {prompt}"
