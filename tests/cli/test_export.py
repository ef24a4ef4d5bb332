"""An export is loaded by transformers alone, and answers as it did in the run."""

import json

import pytest
import torch
from PIL import Image
from tiny_runs import contents, read_lines, tiny_config
from transformers import AutoModelForImageTextToText, AutoProcessor, GenerationConfig

import vlrl
from vlrl.data import read_examples
from vlrl.policy.tiny import TINY_FAMILIES

STAGES = [{"kind": "supervised", "steps": 3, "learning_rate": 1e-2}]


def plain_answers(folder, examples):
    model = AutoModelForImageTextToText.from_pretrained(folder)
    processor = AutoProcessor.from_pretrained(folder)
    card = json.loads((folder / "vlrl.json").read_text())
    if (folder / "adapter_config.json").exists():  # transformers would take the base model's
        model.generation_config = GenerationConfig.from_pretrained(folder)
    for example in examples:
        text = card["prompts"][example.task].replace("{prompt}", example.prompt)
        image = Image.open(example.images[0])
        if model.config.model_type == "llava_onevision":  # its processor has no pixel limit
            image = image.resize((64, 64), Image.Resampling.BICUBIC)
        content = [{"type": "image", "image": image}, {"type": "text", "text": text}]
        inputs = processor.apply_chat_template(
            [{"role": "user", "content": content}],
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
        )
        ids = model.generate(**inputs)[0, inputs["input_ids"].shape[1] :].tolist()
        ended = ids[-1] in model.generation_config.eos_token_id
        yield processor.decode(ids[:-1] if ended else ids).strip()


@pytest.mark.parametrize(
    ("family", "lora", "flags"),
    [
        *((family, {"rank": 4}, []) for family in TINY_FAMILIES),
        ("qwen2.5-vl", {"rank": 4}, ["--adapter-only"]),
        ("smolvlm", {"rank": 4}, ["--adapter-only"]),
        ("gemma3", None, []),
    ],
)
def test_same_greedy_answers(family, lora, flags, cli, tiny_model, shapes, tmp_path):
    run, exported = tmp_path / "run", tmp_path / "exported"
    base = contents(tiny_model(family))
    settings = {"lora": lora, "stages": STAGES, "gradient_checkpointing": True}
    vlrl.train(tiny_config(tiny_model(family), shapes, run, **settings))
    assert cli("export", run, "-o", exported, *flags)[0] == 0
    assert (exported / "adapter_config.json").exists() == bool(flags)
    assert contents(tiny_model(family)) == base

    start, final = (read_lines(run / f"held_out/{name}.jsonl") for name in ("start", "final"))
    examples = {example.id: example for example in read_examples(shapes)}
    answers = list(plain_answers(exported, [examples[row["id"]] for row in final]))
    assert answers == [row["completion"] for row in final]
    assert answers != [row["completion"] for row in start]

    model = AutoModelForImageTextToText.from_pretrained(exported)
    assert model.config.get_text_config().use_cache
    assert GenerationConfig.from_pretrained(exported).use_cache
    assert model.dtype == torch.float32


def test_export_refuses_what_it_cannot_do(cli, tiny_model, shapes, tmp_path):
    run = tmp_path / "run"
    vlrl.train(tiny_config(tiny_model("smolvlm"), shapes, run, lora=None, stages=STAGES))
    before = contents(tmp_path)
    for arguments, cause in [
        ([run, "-o", run], "not an empty folder"),
        ([run, "-o", tmp_path / "out", "--adapter-only"], "no adapter"),
        ([run, "-o", run / "config.yaml/out"], "cannot write here"),
        ([tmp_path, "-o", tmp_path / "out"], "no checkpoint"),
    ]:
        code, _, err = cli("export", *arguments)
        assert code == 2 and cause in err
    assert contents(tmp_path) == before
