"""Bad input exits 2 with its place and its cause. The model here has no weights to load."""

import json
import shutil

import pytest
import yaml
from noise import noise_image
from tiny_runs import contents, tiny_config

from vlrl.runs import RunFolder


def row(number, **changes):
    target = {"boxes": [[1, 2, 20, 30]]}
    fields = {"id": f"r{number}", "task": "grounding", "prompt": "it", "target": target}
    return json.dumps(fields | {"images": [f"{number}.png"]} | changes)


@pytest.fixture
def train(cli, tiny_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    without_weights = shutil.ignore_patterns("*.safetensors")
    shutil.copytree(tiny_model("qwen2-vl"), "model", ignore=without_weights)
    for number in range(7):
        noise_image(tmp_path / f"{number}.png", (56, 56), number)
    (tmp_path / "corrupt.png").write_bytes((tmp_path / "0.png").read_bytes()[:60])

    def run(*arguments, line_3=None):
        lines = [row(number) for number in range(7)]
        lines[2] = line_3 or lines[2]
        (tmp_path / "train.jsonl").write_text("\n".join(lines))
        config = tiny_config("model", "train.jsonl", "run", max_prompt_tokens=400)
        (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
        return cli("train", "config.yaml", *arguments)

    return run


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (row(2, images=["absent.png"]), "absent.png"),
        (row(2, images=["corrupt.png"]), "corrupt.png"),
        (row(2)[:-5], "JSON"),
        (row(2, id="r0"), "line 1"),
        (row(2, target={"boxes": [[20, 2, 1, 30]]}), "boxes"),
        (row(2, target={"answer": "cat"}), "boxes"),
        (row(2, prompt="very " * 100), "over the limit of 400 (max_prompt_tokens)"),
        (row(2, prompt="<|image_pad|> it"), "remove <|image_pad|>"),
    ],
)
def test_a_bad_row_stops_the_run_or_is_skipped(line, cause, train, tiny_model, tmp_path):
    code, out, err = train(line_3=line)
    assert (code, out) == (2, "")
    assert "train.jsonl, line 3" in err and cause in err
    assert not (tmp_path / "run").exists()

    model = f"model={tiny_model('qwen2-vl')}"
    code, _, err = train(
        "data.on_error=skip", model, "stages=[{kind: grpo, steps: 1}]", line_3=line
    )
    assert code == 0 and "train.jsonl, line 3" in err and cause in err
    assert "4 examples to train on, and 2 held out" in err


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("max_pixel=5", "max_pixel: unknown key. Did you mean 'max_pixels'?"),
        ("rollout.group_size=1", "rollout.group_size: a group needs at least 2"),
        ("max_prompt_tokens=3", "over the limit of 3"),
        ("rewards=[iuo]", "Did you mean 'iou'?"),
        ("rewards=[{name: answer, tolerence: 1}]", "tolerence"),
        ("rewards=[mine.py:f]", "mine.py: no such file"),
        ("rewards=[answer]", "no reward applies"),
        ("stages.1.rewards={name: answer}", "stages.1 can train on no row"),
        ("learning_rate=1e-4", "as in stages.1.learning_rate"),
        ("seed=2024-13-45", "not valid YAML"),
        ("data=absent.jsonl", "absent.jsonl"),
        ("held_out=train.jsonl", "line 1"),
        ("model=./absent", "model: ./absent"),
        ("coordinates=pixel", "Did you mean 'pixels'?"),
        ("device=tpu", "device: there is no tpu"),
        ("output=train.jsonl", "not an empty folder"),
        ("output=model", "not an empty folder"),
        ("output=train.jsonl/run", "cannot write here"),
        ("seed=0", "model: cannot load"),
    ],
)
def test_a_bad_setting(override, message, train, tmp_path):
    code, out, err = train(override)
    assert (code, out) == (2, "") and message in err
    assert not (tmp_path / "run").exists()


def test_a_box_of_zero_area_is_only_a_warning(train, tiny_model):
    line = row(2, target={"boxes": [[5, 5, 5, 9]]})
    code, _, err = train(f"model={tiny_model('qwen2-vl')}", line_3=line)
    assert code == 0 and "line 3" in err and "area" in err


def test_another_runs_folder_is_left_alone(train, tiny_model, tmp_path):
    assert train(f"model={tiny_model('qwen2-vl')}")[0] == 0
    before = contents(tmp_path / "run")
    for arguments in ([], ["--resume"], ["--smoke", "output=run"]):
        code, _, err = train(*arguments)
        assert code == 2 and str(tmp_path / "run") in err
    assert contents(tmp_path / "run") == before


def test_a_folder_takes_one_process_at_a_time(train, tmp_path):
    with RunFolder(tmp_path / "run").claimed(resume=False):
        code, _, err = train("--resume")
    assert code == 2 and "another process" in err
