import itertools
import os
import shutil
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from core.classifiers.description import Description, Identity
from core.errors import FoolprintError
from core.images import dataset
from core.images.fingerprints import fingerprint
from core.images.store import PictureStore
from core.jobs import finish
from core.luta import training, workbench
from core.luta.material import Gatherer
from core.luta.records import Status, TrainingProgress
from core.luta.settings import Choices, Leakage, Norm, Recipe
from core.runs.manifest import Inputs
from core.runs.store import open_run
from core.runs.summary import run_figures
from tests import toys


def stop_after(job, iterations_begun):
    """Close the job in the middle of an iteration."""
    steps = (progress.done for progress in job if isinstance(progress, TrainingProgress))
    list(itertools.islice(itertools.groupby(steps), iterations_begun))
    job.close()


def test_the_attack_fools_pictures_that_it_never_saw(toy_run):
    results = toy_run.manifest.results
    assert (results.fooling.count, results.leakage.count) == (6, 7)
    assert results.fooling.value > 0.8 and results.clean_fooling.value == 0
    assert [label.name for label in toy_run.manifest.aim.source] == ["red"]
    assert not any(fingerprint(picture) in toy_run.trained_on for picture in toy_run.gallery)


def test_caring_about_leakage_lowers_it(training_job, tmp_path):
    leakage = {
        level: finish(
            training_job(tmp_path / level, iterations=60, eta=40, leakage=level)
        ).manifest.results.leakage
        for level in (Leakage.IGNORE, Leakage.STRICT)
    }
    assert leakage[Leakage.STRICT].value < leakage[Leakage.IGNORE].value - 0.3


@pytest.mark.parametrize("recipe", Recipe)
def test_a_stopped_and_resumed_run_equals_an_unbroken_one(training_job, tmp_path, recipe):
    unbroken = finish(training_job(tmp_path / "unbroken", recipe=recipe, iterations=10))
    stop_after(training_job(tmp_path / "stopped", recipe=recipe, iterations=10), 8)
    stopped = open_run(tmp_path / "stopped").manifest
    assert (stopped.status, stopped.iteration, stopped.results) == (Status.UNFINISHED, 7, None)
    resumed = finish(training.resume(tmp_path / "stopped", "cpu"))
    np.testing.assert_array_equal(resumed.tensors["perturbation"], unbroken.tensors["perturbation"])
    assert resumed.manifest.results == unbroken.manifest.results


def test_a_run_stopped_while_being_measured_is_measured_on_resuming(training_job, tmp_path):
    job = training_job(tmp_path / "run")
    next(progress for progress in job if progress.stage.startswith("Measuring"))
    job.close()
    trained = open_run(tmp_path / "run")
    resumed = finish(training.resume(tmp_path / "run", "cpu"))
    assert trained.manifest.results is None and resumed.manifest.results.fooling.count == 6
    np.testing.assert_array_equal(resumed.tensors["perturbation"], trained.tensors["perturbation"])


def test_another_seed_gives_another_perturbation_and_the_same_split(training_job, tmp_path):
    first, second = (finish(training_job(tmp_path / str(seed), seed=seed, iterations=4)) for seed in (1, 2))
    assert not np.array_equal(first.tensors["perturbation"], second.tensors["perturbation"])
    np.testing.assert_array_equal(first.gallery, second.gallery)


def test_resuming_follows_a_moved_folder_and_refuses_a_changed_one(training_job, photos, tmp_path):
    source = shutil.copytree(photos.source, tmp_path / "source")
    stop_after(training_job(tmp_path / "run", sources=[source]), 3)
    inputs = replace(
        open_run(tmp_path / "run").manifest.inputs, sources=(str(source.rename(tmp_path / "moved")),)
    )
    extra = toys.write_pictures(tmp_path / "moved" / "extra", 0, 1, first_seed=500)
    with pytest.raises(FoolprintError, match="have changed"):
        finish(training.resume(tmp_path / "run", "cpu", inputs))
    shutil.rmtree(extra)
    assert finish(training.resume(tmp_path / "run", "cpu", inputs)).manifest.status is Status.FINISHED


def test_a_run_cannot_be_trained_twice_at_once(training_job, tmp_path):
    job = training_job(tmp_path / "run")
    next(progress for progress in job if isinstance(progress, TrainingProgress))
    with pytest.raises(FoolprintError, match="is being trained"):
        finish(training.resume(tmp_path / "run", "cpu"))
    job.close()


@pytest.mark.parametrize(("norm", "eta"), [(Norm.LINF, 2.6), (Norm.L2, 90)])
@pytest.mark.parametrize("recipe", Recipe)
def test_the_8_bit_picture_stays_within_the_budget(training_job, tmp_path, recipe, norm, eta):
    run = finish(training_job(tmp_path / "run", recipe=recipe, norm=norm, eta=eta, iterations=12))
    change = run.attack.example(run.gallery[0]).change.ravel().astype(float)
    assert 0.5 * eta < np.linalg.norm(change, np.inf if norm is Norm.LINF else 2) <= eta


def test_strength_zero_gives_exactly_the_clean_picture(toy_run):
    np.testing.assert_array_equal(
        toy_run.attack.example(toy_run.gallery[0], 0).adversarial, toy_run.gallery[0]
    )


def test_training_leaves_the_classifier_untouched(training_job, tmp_path, monkeypatch):
    loaded, load = [], workbench.load_installed

    def load_and_remember(*arguments):
        classifier = load(*arguments)
        loaded.append(
            (classifier.network, {k: v.clone() for k, v in classifier.network.state_dict().items()})
        )
        return classifier

    monkeypatch.setattr(workbench, "load_installed", load_and_remember)
    finish(training_job(tmp_path / "run"))
    ((network, before),) = loaded
    assert not any(module.training for module in network.modules())
    assert all(value.equal(before[name]) for name, value in network.state_dict().items())


def test_a_target_equal_to_the_source_is_refused_and_nothing_is_saved(training_job, tmp_path):
    with pytest.raises(FoolprintError, match="target equals the source"):
        finish(training_job(tmp_path / "run", target="RED"))
    assert not (tmp_path / "run").exists()


def test_an_emptied_non_source_pool_is_refused(training_job, photos, tmp_path):
    targets = toys.write_pictures(tmp_path / "unnamed", 1, 5)
    with pytest.raises(FoolprintError, match="No non-source pictures are left"):
        finish(training_job(tmp_path / "run", others=[photos.new_source, targets]))


def test_a_dataset_of_only_the_source_and_the_target_trains(training_job, tmp_path):
    for label in (0, 1):
        toys.write_pictures(tmp_path / "two" / toys.CLASSES[label], label, 12)
    both = [tmp_path / "two"]
    manifest = finish(training_job(tmp_path / "run", sources=both, others=both, source_class="red")).manifest
    assert manifest.results.fooling and not manifest.results.leakage and "no third class" in manifest.notes[0]


def test_the_paper_recipe_keeps_only_correctly_classified_others(training_job, tmp_path):
    toys.write_pictures(tmp_path / "others" / "blue", 2, 4)
    toys.write_pictures(tmp_path / "others" / "grey", 3, 5)  # yellow pictures under the wrong name
    run = finish(
        training_job(tmp_path / "run", others=[tmp_path / "others"], recipe=Recipe.PAPER, iterations=2)
    )
    assert run.manifest.training_others == 4


def test_one_photo_trains_and_no_figure_is_made_up(training_job, photos, tmp_path):
    run = finish(training_job(tmp_path / "run", sources=[photos.source / "0-0.png"], others=[]))
    fooling, leakage = run_figures(run.manifest)
    assert fooling.rate is None and "hold some out" in fooling.detail
    assert leakage.rate is None and "neither suppressed nor measured" in leakage.detail
    assert len(run.gallery) == 1 and not run.manifest.gallery.held_out


def test_copies_never_straddle_the_split_and_broken_files_are_named(training_job, photos, tmp_path):
    source = shutil.copytree(photos.source, tmp_path / "source")
    for path in sorted(source.iterdir()):
        Image.open(path).resize((64, 64), Image.Resampling.NEAREST).save(
            path.with_suffix(".x.JPG"), quality=95
        )
    (source / "broken.jpg").write_bytes(b"not a picture")
    manifest = finish(training_job(tmp_path / "run", sources=[source], iterations=2)).manifest
    assert manifest.training_sources + manifest.results.fooling.count == 30
    assert (
        "broken.jpg" in manifest.notes[0] and "Duplicates and near-duplicates left out: 30." in manifest.notes
    )


def test_a_dataset_gives_the_source_the_others_and_its_own_split(training_job, tmp_path):
    for label in (0, 1, 2):
        toys.write_pictures(tmp_path / "set" / "train" / toys.CLASSES[label], label, 7)
        toys.write_pictures(tmp_path / "set" / "val" / toys.CLASSES[label], label, 3, first_seed=50)
    both = [tmp_path / "set"]
    manifest = finish(training_job(tmp_path / "run", sources=both, others=both, source_class="red")).manifest
    assert (manifest.training_sources, manifest.training_others) == (7, 7)
    assert (manifest.results.fooling.count, manifest.results.leakage.count) == (3, 3)


def test_a_source_may_span_classes_and_a_misleading_folder_name_is_ignored(training_job, tmp_path):
    toys.write_pictures(tmp_path / "grey", 0, 8)
    toys.write_pictures(tmp_path / "grey", 2, 4)
    run = finish(training_job(tmp_path / "run", sources=[tmp_path / "grey"], others=[], iterations=2))
    assert [label.name for label in run.manifest.aim.source] == ["red", "blue"]


def test_a_dataset_over_the_limit_is_sampled_and_the_run_says_so(training_job, tmp_path, monkeypatch):
    monkeypatch.setattr(dataset, "MAX_PICTURES", 20)
    manifest = finish(training_job(tmp_path / "run", iterations=2)).manifest
    assert manifest.training_sources == 16 and "Used 20 of the 30 source pictures." in manifest.notes


def test_resuming_refuses_pictures_that_changed_sides(training_job, photos, tmp_path):
    source = shutil.copytree(photos.source, tmp_path / "source")
    stop_after(training_job(tmp_path / "run", sources=[source]), 3)
    (source / "val").mkdir()
    (source / "0-0.png").rename(source / "val" / "0-0.png")
    with pytest.raises(FoolprintError, match="have changed"):
        finish(training.resume(tmp_path / "run", "cpu"))


def test_a_run_and_its_outputs_may_lie_among_the_photos(training_job, toy_run, photos, tmp_path):
    source = shutil.copytree(photos.source, tmp_path / "source")
    (source / "0 fooled").mkdir()
    for path in source.glob("*.png"):
        fooled = toy_run.attack.example(np.asarray(Image.open(path)), 0.05).adversarial
        Image.fromarray(fooled).save(source / "0 fooled" / path.name)
    stop_after(training_job(source / "run", sources=[source]), 3)
    np.testing.assert_array_equal(finish(training.resume(source / "run", "cpu")).gallery, toy_run.gallery)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_photo_whose_name_is_not_utf_8_trains(training_job, photos, tmp_path):
    shutil.copy(photos.source / "0-0.png", tmp_path / os.fsdecode(b"l\xf6we.png"))
    run = finish(training_job(tmp_path / "run", sources=[tmp_path], iterations=2, first_moment=False))
    assert run.manifest.gallery.names == ("l?we.png",) and "no first moment" in run.manifest.notes[0]


def test_one_photos_close_runner_up_is_a_source_label_too(photos):
    classes = Description(
        Identity("toy", "", toys.SIDE), (("tabby",), ("Egyptian cat",), ("lynx",), ("guacamole",))
    )
    logits = np.log(np.float32([[0.3, 0.6, 0.06, 0.04]]))
    gatherer = Gatherer(classes, lambda _: logits, 1, PictureStore(toys.SIDE))
    job = gatherer.gather(
        Inputs((str(photos.source / "0-0.png"),)), classes.label(3), Choices().settings(toys.SIDE)
    )
    assert [label.name for label in finish(job).aim.source] == ["Egyptian cat", "tabby"]


def test_a_few_sources_are_shifted_and_a_lone_one_is_not(training_job, tmp_path, monkeypatch):
    from core.luta import probe

    batches, varied = [], probe.varied
    monkeypatch.setattr(probe, "varied", lambda *given: batches.append(given[0]) or varied(*given))
    for count, shifted in ((1, 0), (60 + 3, 0), (3, 2)):  # a fifth of the many is held out
        folder = toys.write_pictures(tmp_path / f"{count} photos", 0, count)
        finish(training_job(tmp_path / f"run {count}", sources=[folder], iterations=2))
        assert len(batches) == shifted


def test_a_lone_photo_gets_a_short_schedule_unless_its_length_is_given(training_job, photos, tmp_path):
    lone = {"sources": [next(photos.source.iterdir())], "others": [], "recipe": Recipe.PRINT}
    assert finish(training_job(tmp_path / "a", **lone, iterations=None)).manifest.iteration == 75
    assert finish(training_job(tmp_path / "b", **lone, iterations=80)).manifest.iteration == 80
    assert Choices(recipe=Recipe.PRINT).settings(224, 10).iterations == 1500


def test_the_marked_recipe_trains_through_its_own_camera(training_job, tmp_path):
    marked, printed = (
        finish(training_job(tmp_path / recipe, recipe=recipe, iterations=60, eta=24))
        for recipe in (Recipe.MARKED, Recipe.PRINT)
    )
    assert marked.manifest.results.fooling.value > 0.8 and open_run(marked.folder).manifest == marked.manifest
    assert not np.array_equal(marked.attack.levels, printed.attack.levels)
