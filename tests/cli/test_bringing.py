import argparse
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from core.classifiers import own_code
from core.classifiers.activation import activation_maps
from core.classifiers.checkpoints import read_labels
from core.classifiers.loading import load_classifier
from core.errors import FoolprintError
from tests import toys

PICTURES = np.stack([toys.picture(label, 500) for label in range(5)])
AS_THE_TOY = "--architecture", "test_resnet", "--size", 32, "--mean", 0.5, "--std", 0.5


@pytest.fixture
def weights(toy_model):
    return load_file(Path(toy_model, "model.safetensors"))


@pytest.fixture
def labels(tmp_path):
    (path := tmp_path / "labels.txt").write_text("\r\n".join(toys.CLASSES) + "\r\n\r\n", "utf-8-sig")
    return path


@pytest.fixture(autouse=True)
def nothing_is_permitted_yet():
    own_code.permitted.clear()


def same_answers(model, toy_model):
    ours, theirs = (load_classifier(str(each), "cpu").logits(PICTURES) for each in (model, toy_model))
    return np.allclose(ours, theirs, atol=1e-3)


def test_a_training_scripts_checkpoint_becomes_the_same_classifier(
    foolprint, weights, labels, toy_model, toy_dataset, tmp_path
):
    wrapped = {f"module.{name}": value for name, value in weights.items()}
    torch.save({"epoch": 3, "args": argparse.Namespace(lr=1), "state_dict": wrapped}, tmp_path / "best.pth")
    command = "import", tmp_path / "best.pth", *AS_THE_TOY, "--labels", labels, "--json"
    checked = foolprint(*command, "--check", toy_dataset).json()
    assert (
        checked["accuracy"] > 0.9 and checked["details"]["accuracy"]["count"] == 40 and not checked["model"]
    )
    assert foolprint(*command, "--check", toy_dataset, "--bgr").json()["accuracy"] < 0.7
    assert same_answers(foolprint(*command, "--out", tmp_path / "model").json()["model"], toy_model)
    assert "already exists" in foolprint(*command, "--out", tmp_path / "model").err


def test_bgr_and_mean_subtraction_are_taken_up(foolprint, weights, toy_model, tmp_path):
    scale = torch.tensor([1.0, 2, 4]).view(1, 3, 1, 1)
    save_file(
        weights | {"conv1.0.weight": weights["conv1.0.weight"].flip(1) * scale}, tmp_path / "w.safetensors"
    )
    stated = "--bgr", "--scale", 255, "--mean", 127.5, "--std", "127.5, 255, 510"
    foolprint("import", tmp_path / "w.safetensors", *AS_THE_TOY[:4], *stated, "--out", tmp_path / "model")
    assert same_answers(tmp_path / "model", toy_model)


class Trap:
    def __reduce__(self):
        return pytest.fail, ("a checkpoint was executed",)


@pytest.mark.parametrize(
    ("change", "arguments", "words"),
    [
        ({"trap": Trap()}, (), "holds code"),
        ({"bn1.weight": torch.ones(3)}, (), "bn1.weight has shape (3,)"),
        ({"bn1.bias": None}, (), "lacks bn1.bias"),
        ({"extra.weight": torch.ones(1)}, (), "also has extra.weight"),
        ({}, ("--architecture", "test_resnot"), "Did you mean test_resnet"),
        ({}, ("--mean", "91, 103, 131"), "scale of 255"),
        ({}, ("--std", "0"), "above 0"),
    ],
)
def test_a_mismatch_names_its_cause_and_saves_nothing(foolprint, weights, tmp_path, change, arguments, words):
    torch.save(weights | change, tmp_path / "w.pt")
    done = foolprint("import", tmp_path / "w.pt", *AS_THE_TOY, *arguments, "--out", tmp_path / "model")
    assert done.status == 1 and words in done.err and not (tmp_path / "model").exists()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'index,name\n1,"dog, big"\n0,café\n'),
        ("a.csv", "0;café\r\n1;dog, big\r\n;\r\n"),
        ("a.json", json.dumps({"1": "dog, big", "0": "café"})),
        ("a.csv", 'class,index,photos\n"dog, big",1,70\ncafé,0,90'),
        ("a.json", json.dumps({"dog, big": 1, "café": 0})),
        ("a.txt", "0 café\n1 dog, big"),
        ("a.txt", " café \ndog, big"),
        ("a.txt", 'index\tname\r\n1\t"dog, big"\r\n0\tcafé\r\n'),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_labels_are_read_as_people_save_them(tmp_path, name, content, encoding):
    (tmp_path / name).write_text(content, encoding)
    assert read_labels(tmp_path / name, 2) == ["café", "dog, big"]


def test_labels_in_an_old_code_page_are_refused_rather_than_guessed(tmp_path):
    (tmp_path / "a.csv").write_text("żółw\npies", "cp1250")
    with pytest.raises(FoolprintError, match="CSV UTF-8"):
        read_labels(tmp_path / "a.csv", 2)


def test_a_function_runs_when_it_is_named_and_never_because_a_run_names_it(
    foolprint, toy_model, photos, tmp_path
):
    model = toys.write_function(tmp_path / "mine.py", toy_model)
    ran, run = tmp_path / "mine.ran", tmp_path / "run"
    trained = foolprint(
        "train",
        "--model",
        model,
        "--source",
        photos.source,
        "--target",
        "green",
        "--iterations",
        8,
        "--out",
        run,
    )
    assert trained.status == 0 and ran.exists() and same_answers(model, toy_model)
    assert activation_maps(load_classifier(model, "cpu"), PICTURES[:1], [0]).shape[0] == 1

    ran.unlink()
    own_code.permitted.clear()
    Path(tmp_path / "mine.py").touch()
    for command in (
        ("evaluate", run, "--source", photos.new_source),
        ("train", "--resume", "--out", run),
        ("apply", run, photos.new_source, "--refine", "--out", tmp_path / "refined"),
        ("watch", "--input", "rehearsal", "--run", run),
        ("lab", "flip", "--run", run),
    ):
        assert "runs only when you name it" in foolprint(*command).err
    assert not ran.exists()
    assert foolprint("evaluate", run, "--source", photos.new_source, "--model", model).status == 0


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("raise ValueError('no weights')", "ValueError: no weights"),
        ("return 3", "must return"),
        ("return torch.nn.Flatten(), ['a', 'b'], {'size': 32}", "gives 2 labels"),
        ("return torch.nn.Flatten(), ['a', 'b'], {'size': 32, 'maen': [1]}", "maen"),
        ("return torch.nn.Flatten(), ['a', 'b'], {'size': 32, 'mean': 120}", "mean of 120 needs"),
    ],
)
def test_a_faulty_function_gets_one_line(foolprint, tmp_path, body, words):
    (tmp_path / "bad.py").write_text(f"import torch\ndef build():\n    {body}\n")
    done = foolprint("classify", "sample:cat", "--model", f"{tmp_path / 'bad.py'}:build")
    assert done.status == 1 and words in done.err and done.err.count("\n") == 1


def test_a_run_says_when_its_weights_are_others_and_follows_a_moved_folder(
    foolprint, toy_run, toy_model, weights, photos, tmp_path
):
    moved = shutil.copytree(toy_model, tmp_path / "moved")
    command = "evaluate", toy_run.folder, "--source", photos.new_source, "--model", moved
    assert "trained on" not in foolprint(*command).out
    save_file(weights | {"fc.bias": weights["fc.bias"] + 1}, moved / "model.safetensors")
    assert "was trained on toy" in foolprint(*command).out
    refine = "apply", toy_run.folder, "sample:cat", "--refine", "--model", moved, "--out", tmp_path / "out"
    assert "other weights" in foolprint(*refine).err


def test_a_hub_name_is_the_same_classifier(foolprint):
    answer = foolprint("classify", "sample:cat", "--model", "hf-hub:timm/mobilenetv2_100.ra_in1k", "--json")
    assert answer.json()[0]["index"] in range(281, 286)
    assert "OWNER/NAME" in foolprint("classify", "sample:cat", "--model", "hf-hub:../x/y").err
