"""Weights that do not fit are an error. Loaded anyway, they would be random or zero."""

import shutil

import pytest
from policies import make_policy
from safetensors.torch import load_file, save_file

from vlrl import InputError


def rename_weights(folder):
    (file,) = folder.glob("*.safetensors")
    weights = {
        name.replace(".layers.", ".blocks."): w.clone() for name, w in load_file(file).items()
    }
    save_file(weights, file, {"format": "pt"})


def truncate_weights(folder):
    (file,) = folder.glob("*.safetensors")
    file.write_bytes(file.read_bytes()[:500])


@pytest.mark.parametrize("damage", [rename_weights, truncate_weights])
@pytest.mark.parametrize("is_adapter", [False, True])
def test_damaged_weights(is_adapter, damage, tiny_model, tmp_path):
    folder = tmp_path / "model"
    if is_adapter:
        make_policy(tiny_model("smolvlm")).network.save_pretrained(folder)
    else:
        shutil.copytree(tiny_model("smolvlm"), folder)
    make_policy(folder)
    damage(folder)
    with pytest.raises(InputError, match=f"model: cannot load {folder}"):
        make_policy(folder)


def test_an_adapter_keeps_its_rank(tiny_model, tmp_path):
    make_policy(tiny_model("smolvlm"), lora={"rank": 4}).network.save_pretrained(tmp_path)
    assert {min(weight.shape) for weight in make_policy(tmp_path).trainable().values()} == {4}
    with pytest.raises(InputError, match=r"lora\.rank"):
        make_policy(tmp_path, lora={"rank": 8})
