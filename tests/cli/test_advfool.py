import pypdfium2
import pytest


def test_train_reports_its_controls_and_resumes_only_unchanged(foolprint, toy_model, photos, tmp_path):
    command = "advfool", "train", photos.source, "--model", toy_model, "--epochs", 1, "--epoch-pictures", 64
    first = foolprint(*command, "--out", tmp_path / "run", "--json").json()
    assert first["details"]["error"]["count"] == 6 and first["psnr"] > 15 and len(first["controls"]) == 3
    assert "already holds a run" in foolprint(*command, "--out", tmp_path / "run").err
    assert "Cannot resume" in foolprint(*command, "--out", tmp_path / "run", "--resume", "--psnr", 30).err
    assert "Control: fooling loss off" in foolprint(*command, "--out", tmp_path / "run", "--resume").out


def test_evaluate_leaves_out_what_it_trained_on(foolprint, toy_generator, toy_dataset):
    command = "advfool", "evaluate", toy_generator.folder
    assert "trained on them all" in foolprint(*command, toy_dataset / "train").err
    last, first = (foolprint(*command, toy_dataset, "--json", *more).json() for more in ((), ("--epoch", 1)))
    assert (last["epoch"], first["epoch"]) == (3, 1) and last["error"] > 0.6 and last["psnr"] != first["psnr"]


@pytest.mark.parametrize("rival", [None, "rival:i-fgsm"])
def test_saved_and_printed_pictures_fool(foolprint, toy_generator, toy_model, photos, tmp_path, rival):
    attack = rival or toy_generator.folder, "--model", toy_model
    assert foolprint("apply", *attack, photos.new_source, "--out", tmp_path / "png").status == 0
    labels = [each["label"] for each in foolprint("classify", tmp_path / "png", *attack[1:], "--json").json()]
    assert len(labels) == 8 and labels.count("red") <= 2
    picture = photos.new_source / "0-100.png"
    foolprint("sheet", *attack, picture, "--layout", "marked", "--no-forecast", "--out", tmp_path / "a.pdf")
    text = pypdfium2.PdfDocument(tmp_path / "a.pdf")[0].get_textpage().get_text_range()
    assert "red → anything else" in text and ("I-FGSM" if rival else "AdvFoolGen, epoch 3") in text


def test_a_trial_of_a_generator_reports_error_and_no_fooling(foolprint, toy_generator, photos):
    command = "trial", "--input", "rehearsal", "--run", toy_generator.folder, photos.new_source / "0-100.png"
    done = foolprint(*command, "--json").json()
    assert done["fooling"] is None and done["prints"][0]["frames"]["adversarial"] > 0 and done["simulated"]


def test_a_defence_changes_what_is_classified(foolprint, toy_model):
    command = "classify", "sample:cat", "--model", toy_model, "--json"
    plain, defended = (foolprint(*command, *more).json()[0] for more in ((), ("--defence", "bit-depth")))
    assert plain["confidence"] != defended["confidence"]


def test_the_wrong_kind_of_run_is_named(foolprint, toy_generator, toy_run, photos, tmp_path):
    generator, luta, out = toy_generator.folder, toy_run.folder, ("sample:cat", "--out", tmp_path / "out")
    for words, command in {
        "is a generator": ("evaluate", generator, "--source", photos.source),
        "takes a LUTA run": ("lab", "flip", "--run", generator),
        "is a LUTA run": ("advfool", "persistence", luta),
        "Only a LUTA run": ("apply", generator, *out, "--refine"),
        "Only a generator": ("apply", luta, *out, "--epoch", 1),
        "Choose from: fgsm": ("apply", "rival:pgd", *out),
        "takes no --psnr": ("advfool", "train", photos.source, "--gap", "--psnr", 20),
        "needs true labels": ("advfool", "arena", photos.source, "--model", toy_run.manifest.classifier.name),
    }.items():
        done = foolprint(*command)
        assert done.status == 1 and words in done.err
