"""The model of printer and camera, training through it, and refining for one picture."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn import functional

from core.classifiers.description import Identity, Label
from core.classifiers.gradients import GradientEngine
from core.classifiers.loading import as_tensor
from core.classifiers.verdicts import Aim
from core.distortions import Ranges, photograph
from core.errors import FoolprintError
from core.images.store import PictureStore
from core.jobs import finish
from core.luta.fast import climb, fast_step
from core.luta.loop import Loop, to_array
from core.luta.perturbation import Perturbation
from core.luta.probe import Pool, Probe
from core.luta.refine import refine
from core.luta.settings import Choices, Norm, Recipe
from core.luta.state import State

CPU, SIDE, TARGET = torch.device("cpu"), 32, 1
PICTURES = np.random.default_rng(0).integers(100, 156, (8, SIDE, SIDE, 3), dtype=np.uint8)
PERFECT = Ranges(
    scale=(1, 1),
    shift=0,
    rotation=0,
    perspective=0,
    rectified=0,
    dot_gain=(0, 0),
    saturation=(1, 1),
    black=(0, 0),
    white=(1, 1),
    cast=0,
    uneven_light=0,
    blur=(0, 0),
    colour_blur=(0, 0),
    noise=(0, 0),
)
FLAWS = [name for name in vars(PERFECT) if name != "rectified"]


def seeded(seed=0):
    return np.random.default_rng(seed)


def smooth_pictures(count, side, seed=0):
    coarse = torch.tensor(seeded(seed).uniform(60, 190, (count, 3, 6, 6)), dtype=torch.float32)
    return functional.interpolate(coarse, side, mode="bicubic")


def toy_network(pixels):
    """The target answers strongly to a fine pattern, which no camera keeps, and weakly to a coarse one."""
    fine = torch.tensor(seeded(1).choice([-1.0, 1.0], (3, SIDE, SIDE)), dtype=torch.float32)
    coarse = torch.linspace(-1, 1, SIDE).sign() * torch.tensor([1, -1, 0]).view(3, 1, 1)
    lead = (pixels * (3 * fine + coarse)).mean(dim=(1, 2, 3)) - 5
    return torch.stack([torch.zeros_like(lead), lead, -torch.ones_like(lead)], dim=1)


ENGINE = GradientEngine(toy_network, micro_batch=3)


def toy_loop(recipe, seed=0, others=0):
    """Its non-source pictures are black."""
    store = PictureStore(SIDE)
    for picture in (*PICTURES, 0 * PICTURES[0]):
        store.add(picture)
    sources = Pool(np.arange(len(PICTURES)), np.full(len(PICTURES), TARGET), is_source=True)
    rest = Pool(np.full(others, len(PICTURES)), np.full(others, 0), is_source=False)
    settings = Choices(recipe=recipe, iterations=40, seed=seed).settings(SIDE)
    return Loop(Probe(ENGINE, CPU, store, sources, rest), settings, State.initial(SIDE, CPU))


def as_attack(values, settings):
    aim = Aim((Label(0, "source"),), Label(TARGET, "target"))
    return Perturbation(values.astype(np.float32), settings, Identity("toy", "", SIDE), aim)


def trained(loop):
    list(loop.run())
    return as_attack(to_array(loop.perturbation), loop.settings)


def fooled_on_paper(adversarial):
    frames = photograph(as_tensor(adversarial[None], CPU).repeat(100, 1, 1, 1), seeded(99), Ranges())
    return float((toy_network(frames).argmax(dim=1) == TARGET).float().mean())


@pytest.mark.parametrize("side", [32, 75, 384])
def test_a_perfect_printer_and_camera_change_nothing(side):
    pictures = torch.tensor(seeded().uniform(0, 255, (2, 3, side, side)), dtype=torch.float32)
    assert torch.allclose(photograph(pictures, seeded(), PERFECT), pictures, atol=0.05)


@pytest.mark.parametrize("flaw", FLAWS)
def test_each_flaw_shows_and_differs_from_print_to_print(flaw):
    pictures = torch.tensor(seeded().uniform(0, 255, (1, 3, 224, 224)), dtype=torch.float32)
    ranges = replace(PERFECT, **{flaw: getattr(Ranges(), flaw)})
    frames = photograph(pictures.repeat(6, 1, 1, 1), seeded(), ranges)
    assert frames.std(dim=0).mean() > 0.5
    assert 0 <= frames.min() <= frames.max() <= 255


def test_gradients_predict_how_a_change_to_the_print_changes_the_frame():
    pictures = smooth_pictures(8, 64).requires_grad_()
    weights = smooth_pictures(8, 64, seed=1) - 125
    ranges = replace(Ranges(), rotation=40, shift=0.2, rectified=0)

    def score(prints):
        return (photograph(prints, seeded(), ranges) * weights).sum(dim=(1, 2, 3))

    (gradients,) = torch.autograd.grad(score(pictures).sum(), pictures)
    directions = functional.interpolate(torch.eye(48).view(48, 3, 4, 4), 64, mode="bilinear")
    with torch.no_grad():
        measured = torch.stack([score(pictures + way) - score(pictures - way) for way in directions], dim=1)
    assert functional.cosine_similarity(measured, gradients.flatten(1) @ directions.flatten(1).T).min() > 0.95


def test_the_print_recipe_survives_a_camera_that_the_fast_recipe_does_not():
    for_screen, for_paper = (trained(toy_loop(recipe)) for recipe in (Recipe.FAST, Recipe.PRINT))
    assert fooled_on_paper(for_screen.example(PICTURES[0]).adversarial) < 0.55
    assert fooled_on_paper(for_paper.example(PICTURES[0]).adversarial) > 0.8


@pytest.mark.parametrize(
    ("recipe", "iteration", "others", "level"),
    [(Recipe.FAST, 0, 4, 10), (Recipe.PRINT, 0, 2, 17), (Recipe.PRINT, 20, 2, 10)],
)
def test_the_print_recipe_favours_sources_and_starts_at_extra_strength(recipe, iteration, others, level):
    loop, shown = toy_loop(recipe, others=8), []
    state = replace(loop.state, iteration=iteration, perturbation=loop.state.perturbation + 10)
    finish(fast_step(state, loop.probe, loop.settings, seeded(), lambda x: shown.append(x.detach()) or 1 * x))
    assert [float(picture.max()) for picture in shown[0] if picture.max() < 100] == [level] * others


@pytest.mark.parametrize(
    ("recipe", "iteration", "symmetric", "ratio"),
    [(Recipe.FAST, 0, False, 9), (Recipe.PRINT, 19, True, 3), (Recipe.PRINT, 20, False, 3)],
)
def test_the_print_recipe_tames_gradients_and_mirrors_them_at_first(recipe, iteration, symmetric, ratio):
    settings = replace(toy_loop(recipe).settings, second_moment=False, step_size=0.001)
    gradients = torch.zeros(1, 3, SIDE, SIDE)
    gradients[0, 0, :2, 0] = torch.tensor([9, -1])
    state = replace(State.initial(SIDE, CPU), iteration=iteration)
    step = climb(state, gradients, torch.ones(1), settings).perturbation
    assert torch.equal(step, step.flip(-1)) == symmetric
    assert float(step[0, 0, 0] / step[0, 1, 0]) == pytest.approx(-ratio)


def test_a_print_run_stopped_within_a_step_resumes_to_the_same_result():
    broken = toy_loop(Recipe.PRINT)
    job = broken.run()
    for _ in range(32):
        next(job)
    job.close()
    resumed = replace(toy_loop(Recipe.PRINT), state=broken.state)
    assert 0 < resumed.state.iteration < resumed.settings.iterations
    unbroken = trained(toy_loop(Recipe.PRINT)).values
    assert np.array_equal(trained(resumed).values, unbroken)
    assert not np.array_equal(trained(toy_loop(Recipe.PRINT, seed=1)).values, unbroken)


def test_refining_hardens_a_screen_perturbation_the_same_way_each_time():
    attack, reports = trained(toy_loop(Recipe.FAST)), []
    refined = finish(refine(ENGINE, CPU, PICTURES[0], attack), reports.append)
    assert fooled_on_paper(refined) > fooled_on_paper(attack.example(PICTURES[0]).adversarial) + 0.3
    assert np.array_equal(finish(refine(ENGINE, CPU, PICTURES[0], attack)), refined)
    assert [report.done for report in reports] == sorted(report.done for report in reports)
    assert reports[0].done == 0 < reports[-1].done == reports[-1].total


@pytest.mark.parametrize("recipe", [Recipe.PAPER, Recipe.PRINT])
@pytest.mark.parametrize(("norm", "eta"), [(Norm.LINF, 7.6), (Norm.L2, 200), (Norm.NONE, None)])
def test_refining_spends_the_budget_and_no_more(recipe, norm, eta):
    clean = seeded().choice([0, 90, 120, 160, 255], (SIDE, SIDE, 3)).astype(np.uint8)
    settings = Choices(recipe=recipe, norm=norm, eta=eta).settings(SIDE)
    attack = as_attack(seeded().normal(0, 2, clean.shape), settings)
    change = finish(refine(ENGINE, CPU, clean, attack)) - clean.astype(float)
    size = np.abs(change).max() if norm is Norm.LINF else np.linalg.norm(change)
    budget = eta or np.linalg.norm(attack.levels)
    assert 0.8 * budget < size <= budget
    assert not np.array_equal(clean + change, attack.example(clean).adversarial)


def test_refining_starts_from_the_run():
    attack = trained(toy_loop(Recipe.FAST))
    blind = GradientEngine(lambda pixels: 0 * toy_network(pixels), micro_batch=3)
    refined = finish(refine(blind, CPU, PICTURES[0], attack))
    assert np.array_equal(refined, attack.example(PICTURES[0]).adversarial)


@pytest.mark.parametrize("size", [0, 1])
def test_an_unbounded_run_that_has_hardly_moved_has_nothing_to_refine_with(size):
    values = np.zeros((SIDE, SIDE, 3))
    values[0, 0, 0] = size
    attack = as_attack(values, Choices(norm=Norm.NONE).settings(SIDE))
    assert (
        np.linalg.norm(finish(refine(ENGINE, CPU, PICTURES[0], attack)) - PICTURES[0].astype(float)) <= size
    )


def test_refining_with_a_damaged_classifier_says_so():
    damaged = GradientEngine(lambda pixels: torch.nan * toy_network(pixels), micro_batch=3)
    attack = as_attack(np.ones((SIDE, SIDE, 3)), Choices().settings(SIDE))
    with pytest.raises(FoolprintError, match="NaN"):
        finish(refine(damaged, CPU, PICTURES[0], attack))
