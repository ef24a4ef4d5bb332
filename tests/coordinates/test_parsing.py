import random

import pytest

from vlrl import Sample
from vlrl.records import Example

A, B = (10, 20, 30, 40), (50, 60, 70, 80)


def read(completion, prefill=""):
    return Sample(Example("a"), completion, prefill=prefill)


def read_everything(completion):
    sample = read(completion)
    assert len(sample.labels()) == len(sample.boxes() or [])
    return sample.answer(), sample.box(), sample.point(), sample.span()


@pytest.mark.parametrize(
    "completion",
    [
        "[10, 20, 30, 40]",
        "10, 20, 30, 40",
        " 10 20 30 40.",
        "(10.0, 2e1, 30px, 40px)",
        "In this (640, 480) image, dog 2 is at [10, 20, 30, 40].",
        "As [x1, y1, x2, y2]: [10, 20, 30, 40]. Again: [10, 20, 30, 40]",
        "From top-left (10, 20) to bottom-right (30, 40).",
        '```json\n[\n\t{"bbox_2d": [10, 20, 30, 40], "label": "dog"}\n]\n```<|im_end|>',
        "{'bbox_2d': ['10', '20', '30', '40'], 'label': 'dog'}",
        '{"xmin": 10, "xmax": 30, "ymin": 20, "ymax": 40}',
        "x1=10\ny1=20\nx2=30\ny2=40",
        "<|object_ref_start|>dog<|object_ref_end|><|box_start|>(10,20),(30,40)<|box_end|>",
        "- x1 = 10\n- y1 = 20\n- x2 = 30\n- y2 = 40",
        "* **x1**: 10\n* **y1**: 20\n* **x2:** 30\n* **y2:** 40",
        "x1=10; y1=20; x2=30 and y2=40",
        "(at 10, 20, 30, 40)",
        "The dog (box: 10, 20, 30, 40) sits.",
        "(10, 20, 30, 40 in pixels)",
        "dog(10,20),(30,40)",
        "<ref>dog</ref><box>[[10, 20, 30, 40]]</box>",
        "狗在[10,20,30,40]处",
        r"Not [1, 2, 3, 4] but \boxed{[10, 20, 30, 40]}",
        "<think>[1, 2, 3, 4]?</think>[10, 20, 30, 40]<end_of_utterance>",
        "[1, 2, 3, 4]?</think>[10, 20, 30, 40]",
        "I use <answer> tags, not [1, 2, 3, 4]: <answer>[10, 20, 30, 40]</answer>",
        "<answer>[10, 20, 30, 40]",
    ],
)
def test_a_box_is_read_from_what_models_write(completion):
    assert read(completion).box() == A


@pytest.mark.parametrize(
    "completion",
    [
        "",
        "I cannot tell.",
        "No idea",
        "[10, 20, 30]",
        "[10, 20, 30, 40, 50]",
        "[10, 20, NaN, 40]",
        "[10, 20, inf, Infinity]",
        "[10, 20, 1e308, 1e999]",
        "[30, 20, 10, 40]",
        "[10, 40, 30, 20]",
        "[10, 20, 30, 4",
        "[5; 10, 20, 30, 40]",
        "[left, 10, 20, 30, 40]",
        "(at 10, 20, 30, 40, 50)",
        "- x1 = 10\n- y1 = 20\n- x2 = 30\n- x2 = 35\n- y2 = 40",
        "[10, 20, 30, 40] [1, 2, 3]",
        '[{"bbox_2d": [10, 20,',
        "<think>It is at [10, 20, 30, 40]",
        "<think>[10, 20, 30, 40]</think>",
    ],
)
def test_a_bad_box_is_a_failure_and_never_a_zero_box(completion):
    assert read(completion).box() is None
    assert read(completion).boxes() is None


@pytest.mark.parametrize(
    "completion",
    [
        "[[10, 20, 30, 40], [50, 60, 70, 80]]",
        "(at 10, 20, 30, 40) or (at 50, 60, 70, 80)",
        "<answer>[10, 20, 30, 40]</answer><answer>[50, 60, 70, 80]</answer>",
        r"\boxed{10, 20, 30, 40} or \boxed{50, 60, 70, 80}",
    ],
)
def test_several_candidates_are_not_one_answer(completion):
    sample = read(completion)
    assert (sample.boxes(), sample.box(), sample.point()) == ([A, B], None, None)


def test_the_prefill_decides_whether_the_model_is_still_thinking():
    assert read("[10, 20, 30, 40]", "assistant\n<think>\n").answer() is None
    assert read("[1, 2, 3, 4]</think>[10, 20, 30, 40]", "assistant\n<think>\n").box() == A
    assert read("[10, 20, 30, 40]", "assistant\n<think>\n\n</think>\n\n").box() == A


@pytest.mark.parametrize(
    "completion", ["[]", "```json\n[ ]\n```", '{"boxes": []}', "None", "There are none."]
)
def test_saying_that_nothing_matches_gives_an_empty_list(completion):
    assert read(completion).boxes() == []


@pytest.mark.parametrize(
    "completion",
    [
        "cat [10, 20, 30, 40]\ndog [50, 60, 70, 80]",
        "cat: [10, 20, 30, 40], dog: [50, 60, 70, 80]",
        "Found:\n1. **cat**: [10, 20, 30, 40]\n2. **dog**: [50, 60, 70, 80]",
        "[10, 20, 30, 40] cat\n[50, 60, 70, 80] dog",
        "cat:\n- [10, 20, 30, 40]\ndog:\n- [50, 60, 70, 80]",
        '{"cat": [[10, 20, 30, 40]], "dog": [[50, 60, 70, 80]]}',
        '[{"bbox_2d": [10,20,30,40], "label": "cat"}, {"label": "dog", "bbox_2d": [50,60,70,80]}]',
        "[{'label': 'cat', 'box': [10,20,30,40]}, {'box': [50,60,70,80], 'label': 'dog'}, {'box",
        "<ref>cat</ref><box>[[10,20,30,40]]</box><ref>dog</ref><box>[[50,60,70,80]]</box>",
        "cat(10,20),(30,40)dog(50,60),(70,80)",
    ],
)
def test_labels_stay_with_their_boxes(completion):
    assert (read(completion).boxes(), read(completion).labels()) == ([A, B], ["cat", "dog"])


def test_a_label_may_serve_several_boxes_or_be_missing():
    assert read("<ref>cat</ref><box>[[1,2,3,4], [5,6,7,8]]</box>").labels() == ["cat", "cat"]
    assert read('[{"bbox_2d": [1,2,3,4]}, {"bbox_2d": [5,6,7,8]}]').labels() == [None, None]


@pytest.mark.parametrize(
    "completion",
    [
        "[20, 30]",
        "Click at (20,30).",
        "20, 30",
        "click(x=20, y=30, button='left')",
        '{"y": 30, "x": 20}',
        '<points x1="20" y1="30" alt="button">button</points>',
        '[{"bbox_2d": [0, 0, 90, 90], "point_2d": [20, 30]}]',
        "[10, 20, 30, 40]",
        "<|box_start|>(10,20),(30,40)<|box_end|>",
    ],
)
def test_a_point_is_read_from_what_models_write(completion):
    assert read(completion).point() == (20, 30)


@pytest.mark.parametrize(
    "completion", ["20", "[20, NaN]", "[1, 2, 3]", "(1, 2) or (3, 4)", "(1,2), (3,4), (5,6)"]
)
def test_a_bad_point_is_a_failure(completion):
    assert read(completion).point() is None


@pytest.mark.parametrize(
    "completion",
    [
        "[2, 62.5]",
        "2-62.5",
        "2.0 - 62.5 seconds",
        "Person 1 sits from 2s to 62.5s.",
        "between 2 and 62.5 seconds",
        "<2.0 seconds> to <62.5 seconds>",
        "00:02 – 01:02.5",
        '{"end_time": "62.5", "start_time": "2"}',
        "It starts at 2 seconds and ends at 62.5 seconds.",
        "begins at approximately 2.0 seconds and ends at approximately 62.5 seconds",
        "starts at 2.0 seconds and lasts until 62.5 seconds",
        "It starts at around 2 s and continues to about 62.5 s.",
        "from about 2 s to roughly 62.5 s",
        "The start and end times are 2 and 62.5.",
    ],
)
def test_a_span_is_read_from_what_models_write(completion):
    assert read(completion).span() == (2, 62.5)


@pytest.mark.parametrize(
    "completion",
    [
        "2",
        "[6, 2]",
        "[1, 2, 3]",
        "[2, inf]",
        "2-6 or 8-9",
        "2 dogs chase 5 cats",
        "starts at 2 s and lasts 6 s",
        "starts at 2 minutes and lasts until 6 minutes",
        "starts at 2 s and lasts until 6 s or about 8 s",
        "starts at 2 or 3 and ends at 6",
        "starts at 2 and ends at 6, or lasts until 8",
    ],
)
def test_a_bad_span_is_a_failure(completion):
    assert read(completion).span() is None


def test_code_comes_out_of_its_fence():
    assert read("Here:\n```python\nif a:\n    b()\n```\nDone.").answer() == "if a:\n    b()"


def test_no_text_raises():
    pieces = [
        *"[](){}<>,,,:;.-+\"'\\ \n\0٣\u0131e",
        *("1", "20", "1e999", "nan", "İnf", "0:07", "x=", "y1:", "start ", "end ", " to "),
        *("<think>", "</think>", "<answer>", "</answer>", "<ref>", "</ref>", '"label":'),
        *("\\boxed{", "```", "[1, 2, 3, 4]", "(1,2)"),
    ]
    rng = random.Random(0)
    for _ in range(3000):
        read_everything("".join(rng.choices(pieces, k=rng.randrange(16))))


@pytest.mark.parametrize(
    "piece",
    [
        "[",
        " ",
        "1",
        "1, ",
        "(1,2),",
        "[1,2,3,4]",
        "<answer>",
        "\\boxed{",
        "<ref>",
        '"label":"',
        "*",
        "- ",
        "x=1\n- ",
        "(at 1, 2) ",
        "start ",
        "end 1 start 2 ",
    ],
)
def test_a_model_that_repeats_itself_is_read_to_the_end(piece):
    """A pattern that backtracks would need hours."""
    read_everything("[1, 2, 3, 4]" + piece * (100_000 // len(piece)))
