import io
import zlib
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

from core.advfoolgen import settings
from core.classifiers.loading import as_tensor, load_classifier
from core.defences.catalogue import Defence, Transform
from core.defences.defending import Regimen, Shield, defend
from core.defences.transforms import transformed
from core.effects import effect_of
from core.experiments import contest, ground
from core.experiments.catalogue import EXPERIMENTS
from core.experiments.contest import Contender, Preset
from core.experiments.inquiries import overlap
from core.experiments.study import completed, create_study
from core.experiments.sweep import sweep
from core.images.labelled import Labelled
from core.images.store import PictureStore
from core.jobs import finish
from core.luta.settings import Effort
from tests import toys

PICTURES = np.stack([toys.picture(label, 0) for label in range(3)])


@pytest.fixture
def study(toy_model, toy_dataset, monkeypatch):
    counts = {"generator_epochs": 2, "adapting_epochs": 1, "attacked": 32, "tested": 20, "search_steps": 4}
    tiny = Preset(**counts, retraining_epochs=1, adversarial_epochs=1, adversarial_steps=2)
    monkeypatch.setitem(contest.PRESETS, Effort.QUICK, tiny)
    monkeypatch.setattr(settings, "SHORTEST_EPOCH", 1)
    for name in ("FEWEST_ATTACKED", "FEWEST_TESTED"):
        monkeypatch.setattr(ground, name, 1)

    def study(name, **given):
        setup = replace(EXPERIMENTS[name].defaults, models=(toy_model,), data=(str(toy_dataset),), **given)
        return create_study(EXPERIMENTS[name], completed(EXPERIMENTS[name], setup), None, None)

    return study


def test_the_transforms_are_what_they_say():
    rng = np.random.default_rng(0)
    ramp = np.arange(256, dtype=np.uint8).reshape(1, 16, 16, 1).repeat(3, axis=3)
    assert np.unique(transformed(ramp, Transform.BIT_DEPTH, rng)).tolist() == [
        0,
        36,
        73,
        109,
        146,
        182,
        219,
        255,
    ]
    Image.fromarray(PICTURES[0]).save(content := io.BytesIO(), "JPEG", quality=75)
    assert (
        np.abs(transformed(PICTURES, Transform.JPEG, rng)[0] - np.array(Image.open(content), int)).mean()
        < 0.5
    )
    shrunk = transformed(np.full((50, 32, 32, 3), 200, np.uint8), Transform.RESIZE, rng)
    assert set(np.unique(shrunk)) == {0, 200}
    assert set((shrunk[..., 0] > 0).sum(axis=(1, 2))) == {28**2, 29**2, 30**2, 31**2}


@pytest.mark.parametrize("transform", Transform)
def test_a_shield_is_the_transform_and_hides_no_gradient(transform):
    pixels = as_tensor(PICTURES, torch.device("cpu")).requires_grad_()
    seen = Shield(transform, 5)(pixels)
    seeds = ([5, zlib.crc32(each.tobytes())] for each in PICTURES)
    expected = [
        transformed(p[None], transform, np.random.default_rng(s))[0]
        for p, s in zip(PICTURES, seeds, strict=True)
    ]
    assert np.abs(seen.detach().permute(0, 2, 3, 1).numpy() - expected).max() <= 1
    assert torch.autograd.grad(seen.sum(), pixels)[0].mean() > 0.7


def test_detected_is_not_fooled_and_only_what_was_right_counts():
    store, scores = PictureStore(toys.SIDE), np.eye(4, dtype=np.float32)
    pictures = Labelled(store, np.zeros(4, np.int64), np.zeros(4, np.int64)).showing(PICTURES[[0] * 4])
    effect = finish(
        effect_of(PICTURES[[0] * 4] + 2, pictures, scores[[0, 0, 0, 1]], lambda _: scores[[0, 1, 3, 2]], 3)
    )
    assert (effect.error.hits, effect.detected.hits, effect.error.count) == (1, 1, 3)
    assert effect.likeness.psnr == pytest.approx(20 * np.log10(255 / 2), abs=0.01)
    assert effect.likeness.l2 == pytest.approx(2 * np.sqrt(3072), abs=0.1)


@pytest.mark.parametrize("defence", [Defence.RETRAINING, Defence.EXTRA_CLASS])
def test_retraining_stops_the_attack_that_it_was_shown(toy_model, toy_run, defence):
    original, labels = load_classifier(toy_model, "cpu"), np.arange(100) % 5
    cleans = np.stack([toys.picture(label, 4000 + seed) for seed, label in enumerate(labels)])
    attacked = np.stack([toy_run.attack.example(clean).adversarial for clean in cleans])
    pictures = Labelled(PictureStore(toys.SIDE), labels, labels)
    shown = (pictures.showing(each)[:60] for each in (cleans, attacked))
    defended = finish(defend(original, defence, *shown, Regimen(50, 0, 0)))

    def fooled(classifier):
        return np.mean(classifier.logits(attacked[60::5]).argmax(axis=1) == 1)

    assert fooled(original) > 0.8 and fooled(defended) < 0.3
    assert np.mean(defended.logits(cleans[60:]).argmax(axis=1) == labels[60:]) > 0.7


def test_overlap_tells_one_cloud_from_two():
    points = torch.randn(400, 3, generator=torch.Generator().manual_seed(0))
    assert overlap(points, points) > 85 and overlap(points, points + 20) == 0


def test_the_arena_fills_every_cell_and_resumes_to_the_same_figures(study):
    arena = study("arena")
    finish(sweep(arena.folder, "cpu"))
    fresh, adapted, accuracy, every = (table.rows for table in arena.report().tables)
    assert [row["Attack"] for row in fresh] == [
        each for each in Contender if each is not Contender.QUERY_ONLY
    ]
    assert all(row[defence] is not None for row in (*fresh, *adapted, *accuracy) for defence in Defence)
    assert all(row["PSNR dB"] and row["SSIM"] for row in fresh[:4])
    assert {row["Defence"] for row in every if "Detected %" in row} == {Defence.EXTRA_CLASS}
    rows = {(row["Attack"], row["Defence"], row["Images"]): row["Fooling %"] for row in every}
    assert rows["I-FGSM", "Bit depth", "made against the defended"] > 50  # no gradient is masked
    assert ("AdvFoolGen", "Retraining", "another epoch") in rows

    for place in (2, 26, 49):
        (arena.folder / f"cells/{place:04}.safetensors").unlink()
    finish(sweep(arena.folder, "cpu"))
    assert arena.report().tables[-1].rows == every


def test_persistence_compares_epochs_with_each_other_and_the_control(study, toy_generator):
    from core.experiments.exporting import files_of

    persistence = study("persistence", runs=(str(toy_generator.folder),))
    finish(sweep(persistence.folder, "cpu"))
    report = persistence.report()
    epochs, clouds, latents = (table.rows for table in report.tables)
    assert {row["Attacking"] for row in epochs} == {"Epoch 1", "Epoch 2", "Epoch 3", "Control"}
    assert len(epochs) == 2 * 3 * 4 and len({row["σ mean"] for row in latents}) == 3
    assert clouds[0]["Spread"] == 1 and clouds[0]["Fooling %"] == 0
    assert files_of(report)["figure.pdf"].startswith(b"%PDF")


def test_identities_are_tested_only_on_pictures_that_nothing_trained_on(toy_model, tmp_path):
    for label in range(6):
        toys.write_pictures(tmp_path / f"person {label}", label, 5, first_seed=900)
    experiment = EXPERIMENTS["identities"]
    given = {"models": (toy_model,), "data": (str(tmp_path),), "norms": experiment.defaults.norms[:1]}
    faces = create_study(
        experiment, completed(experiment, replace(experiment.defaults, iterations=4, **given)), None, None
    )
    finish(sweep(faces.folder, "cpu"))
    (overall,), switches, (classifier,) = (table.rows for table in faces.report().tables)
    assert classifier["Accuracy photos"] == 30 and classifier["Accuracy %"] > 60
    assert [(row["Fooling photos"], row["Leakage photos"]) for row in switches] == [(5, 20)] * 5
    assert overall["Paper's fooling %"] == 81.6 and overall["Fooling %"] > overall["Fooling % when clean"]
    assert not list(faces.folder.rglob("model.safetensors"))
