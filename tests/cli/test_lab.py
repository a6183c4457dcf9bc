import pytest

from core.experiments.catalogue import EXPERIMENTS
from core.experiments.study import studies_folder


@pytest.fixture
def small(toy_model, toy_dataset):
    return "--model", toy_model, "--data", toy_dataset, "--iterations", 10


def test_with_no_name_the_experiments_are_listed(foolprint):
    assert [each["name"] for each in foolprint("lab", "--json").json()] == list(EXPERIMENTS)
    assert "(Table 3)" in foolprint("lab").out


def test_it_estimates_first_exports_and_resumes_only_the_same_study(foolprint, small, tmp_path):
    command = "lab", "fooling", *small, "--pair", "red=green", "--out", tmp_path / "study"
    assert foolprint(*command, "--estimate", "--json").json()["parts"] == 2 and not any(tmp_path.iterdir())
    first = foolprint(*command, "--json")
    assert first.err.startswith("Parts to do: 2. They take about")
    assert {"means.csv", "every-attack.csv", "figure.png", "figure.pdf"} < {
        p.name for p in tmp_path.glob("*/*")
    }
    assert "already exists" in foolprint(*command).err
    assert "Cannot resume" in foolprint(*command, "--resume", "--repeats", 2).err
    (tmp_path / "study/cells/0002.safetensors").unlink()
    again = foolprint("lab", "--resume", "--out", tmp_path / "study", "--json")
    assert again.json()["tables"]["Means"] == first.json()["tables"]["Means"] and "to do: 1." in again.err
    assert "Fooling %" in foolprint(*command, "--resume").out


def test_a_folder_can_be_a_source_without_a_dataset(foolprint, toy_model, photos):
    pair = f"{photos.source}=green"
    done = foolprint(
        "lab", "fooling", "--model", toy_model, "--pair", pair, "--norm", "linf", "--iterations", 5, "--json"
    )
    (row,) = done.json()["tables"]["Every attack"]
    assert row["Fooling photos"] == 6 and row["Leakage %"] is None


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("fooling",), "needs a pair"),
        (("fooling", "--pair", "red"), "SOURCE=TARGET"),
        (("moments", "--pair", "red=green", "--recipe", "fast"), "takes no --recipe"),
        (("strength", "--pair", "red=green", "--strength", "0"), "above 0"),
        (("distances", "--class", "red", "--class", "blue"), "fewer than the 100 samples"),
        (("table9",), "Choose from: fooling"),
    ],
)
def test_a_mistake_is_named_and_leaves_nothing_behind(foolprint, small, arguments, words):
    done = foolprint("lab", *arguments, *small)
    assert done.status == 1 and words in done.err and not list(studies_folder().glob("*"))
