import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

from core.advfoolgen import training
from core.advfoolgen.drawing import build, load_artist
from core.advfoolgen.oracles import Queries, fooling_loss
from core.advfoolgen.records import ATTACK, CONTROL, EQUAL_CONTROL, NOISE, GeneratorProgress
from core.advfoolgen.settings import MAX_EPOCHS, QUERY_PAIRS, Access, GeneratorSettings, Kind
from core.baselines.rivals import ETA, Rival
from core.baselines.searching import attack_with
from core.classifiers import own_code
from core.classifiers.loading import load_classifier
from core.errors import FoolprintError
from core.jobs import finish
from core.runs.store import delete_run, open_run
from tests import toys

CLEANS = np.stack([toys.picture(label, 700 + label) for label in range(5)])


def made(run, cleans=CLEANS, **dials):
    return np.stack([each.adversarial for each in finish(run.craft(**dials).make(list(cleans), "cpu"))])


def test_it_fools_beyond_its_controls_at_equal_distortion(toy_generator):
    effects = toy_generator.manifest.effects
    assert effects[ATTACK].error.value > 0.7 and effects[ATTACK].error.count >= 35
    for name in (CONTROL, EQUAL_CONTROL, NOISE):
        assert effects[name].error.value < effects[ATTACK].error.value - 0.3
    for name in (EQUAL_CONTROL, NOISE):
        assert effects[name].likeness.psnr == pytest.approx(effects[ATTACK].likeness.psnr, abs=0.1)
    assert all(
        (point.kl, point.critic, point.distance).count(None) == 0 for point in toy_generator.manifest.curve
    )


def test_each_dial_changes_the_picture_and_nothing_else_does(toy_generator):
    usual = made(toy_generator)
    np.testing.assert_array_equal(made(open_run(toy_generator.folder), CLEANS[::-1])[::-1], usual)
    for dial in ({"epoch": 1}, {"draw": 1}, {"noise": 0.9}):
        assert (made(toy_generator, **dial) != usual).any()
    with pytest.raises(FoolprintError, match="epochs 1 to 3"):
        toy_generator.craft(4)


@pytest.mark.parametrize("stage", ["Training", "Training the control"])
def test_a_stopped_run_resumes_to_the_unbroken_result(generator_job, tmp_path, stage):
    unbroken, job = finish(generator_job(tmp_path / "a")), generator_job(tmp_path / "b")
    next(
        step for step in job if isinstance(step, GeneratorProgress) and (step.stage, step.done) == (stage, 3)
    )
    job.close()
    resumed = finish(training.resume(tmp_path / "b", "cpu"))
    assert (resumed.manifest.effects, resumed.manifest.curve) == (
        unbroken.manifest.effects,
        unbroken.manifest.curve,
    )
    for path in unbroken.folder.glob("generator-*"):
        assert path.read_bytes() == (resumed.folder / path.name).read_bytes()


def test_queries_alone_fool_a_classifier_that_gives_no_gradients(generator_job, toy_model, tmp_path):
    model = own_code.permit(toys.write_function(tmp_path / "sealed.py", toy_model, sealed=True))
    with pytest.raises(FoolprintError, match="no gradients"):
        finish(generator_job(tmp_path / "refused", model=model))
    assert not (tmp_path / "refused").exists()
    run = finish(
        generator_job(
            tmp_path / "run", model=model, access=Access.QUERIES, epoch_pictures=1600, psnr=18, rate=4e-3
        )
    )
    effects = run.manifest.effects
    assert effects[ATTACK].error.value > effects[EQUAL_CONTROL].error.value + 0.15
    assert run.manifest.queries == 2 * 1600 * 2 * QUERY_PAIRS + 100


def test_the_estimate_follows_the_true_gradient_and_asks_only_with_8_bit_pictures():
    rng, asked = np.random.default_rng(0), []
    weights = torch.tensor(rng.normal(0, 0.002, (48, 4)), dtype=torch.float32)
    pixels, targets = torch.full((1, 3, 4, 4), 100.3, requires_grad=True), torch.tensor([[1, 2]])
    (true,) = torch.autograd.grad(fooling_loss(pixels.flatten(1) @ weights, targets).sum(), pixels)

    def probabilities(queries):
        asked.append(queries)
        return (queries.flatten(1) @ weights).softmax(dim=1)

    estimate = Queries(probabilities).ask(pixels.repeat(200, 1, 1, 1), targets.repeat(200, 1), rng).gradients
    assert torch.cosine_similarity(estimate.mean(dim=0).flatten(), true.flatten(), dim=0) > 0.9
    assert len(asked[0]) == 200 * 2 * QUERY_PAIRS and (asked[0] == asked[0].round()).all()


def test_gap_keeps_its_bound_and_can_train_through_a_printer(generator_job, tmp_path):
    run = finish(generator_job(tmp_path / "run", kind=Kind.GAP, eta=5.5, for_printing=True))
    assert np.abs(made(run).astype(int) - CLEANS).max() == 5 and CONTROL not in run.manifest.effects
    plain = finish(generator_job(tmp_path / "plain", kind=Kind.GAP, eta=5.5))
    assert (made(plain) != made(run)).any()


@pytest.mark.parametrize("side", [16, 64, 299, 1024])
def test_it_draws_at_any_size_within_the_disk_budget(side):
    generator = build(GeneratorSettings(), side)
    with torch.no_grad():
        assert generator(torch.zeros(1, 3, side, side), 0.1, torch.Generator()).pictures.shape[1:] == (
            3,
            side,
            side,
        )
    assert 2 * MAX_EPOCHS * sum(values.nbytes for values in generator.parameters()) < 400e6


@pytest.mark.parametrize("rival", Rival)
def test_a_rival_works_on_the_8_bit_picture(toy_model, rival):
    classifier, labels = load_classifier(toy_model, "cpu"), np.arange(5)
    before = {name: value.clone() for name, value in classifier.network.state_dict().items()}
    attacked = attack_with(rival, classifier, CLEANS, labels)
    change = np.abs(attacked.astype(int) - CLEANS)
    assert (classifier.logits(attacked).argmax(axis=1) != labels).mean() >= 0.6
    assert change.max() == ETA if rival.is_bounded else change.mean() < ETA
    assert all(torch.equal(value, before[name]) for name, value in classifier.network.state_dict().items())


def test_a_search_that_fails_leaves_the_picture_alone(toy_model):
    classifier = load_classifier(toy_model, "cpu")
    classifier.network[1].fc.bias[0] += 1000
    assert (attack_with(Rival.CARLINI_WAGNER, classifier, CLEANS[:1], np.array([0]), 2) == CLEANS[0]).all()


def test_a_damaged_generator_is_named_and_deleting_leaves_nothing(toy_generator, tmp_path):
    run = replace(toy_generator, folder=shutil.copytree(toy_generator.folder, tmp_path / "run"))
    run.generator_path(2).write_bytes(b"cut")
    with pytest.raises(FoolprintError, match=r"generator-2.* damaged"):
        made(run, epoch=2)
    delete_run(run.folder)
    assert not run.folder.exists()


def test_a_stored_generator_of_format_1_draws_what_was_measured():
    run = open_run(toys.FIXTURES / "generator-format-1")
    artist = load_artist(run.generator_path(1), run.manifest.settings, 16, torch.device("cpu"))
    change = artist.draw(run.gallery).astype(float) - run.gallery
    assert np.linalg.norm(change.reshape(2, -1), axis=1).mean() == pytest.approx(91.5, abs=0.3)
    assert run.manifest.effects[ATTACK].likeness.l2 == 91.5
