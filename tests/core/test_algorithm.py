"""Algorithm 1 against its formulas, worked out in numpy for a linear classifier."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from core.classifiers.gradients import GradientEngine
from core.errors import FoolprintError
from core.images.store import PictureStore
from core.jobs import finish
from core.luta.algorithm import paper_step, project
from core.luta.loop import Loop, to_array
from core.luta.perturbation import whole_levels
from core.luta.probe import Pool, Probe
from core.luta.records import Status
from core.luta.settings import Choices, Norm, Recipe, default_eta
from core.luta.state import State

CPU, SIDE, TARGET = torch.device("cpu"), 4, 1
RNG = np.random.default_rng(0)
WEIGHTS = RNG.normal(0, 0.004, (3, SIDE, SIDE, 3))
PICTURES = RNG.choice([0, 1, 90, 160, 254, 255], (9, SIDE, SIDE, 3)).astype(np.uint8)  # some get clipped
OTHER_LABELS = np.array([2, 0, 2, 2])


def linear_probe(weights=WEIGHTS, micro_batch=2):
    store = PictureStore(SIDE)
    for picture in PICTURES:
        store.add(picture)
    matrix = torch.tensor(weights, dtype=torch.float32)
    engine = GradientEngine(lambda pixels: torch.einsum("nchw,khwc->nk", pixels, matrix), micro_batch)
    sources = Pool(np.arange(5), np.full(5, TARGET), is_source=True)
    return Probe(engine, CPU, store, sources, Pool(np.arange(5, 9), OTHER_LABELS, is_source=False))


def paper(**changes):
    return replace(Choices(recipe=Recipe.PAPER).settings(224), **changes)


def cross_entropy_gradients(pictures, labels):
    logits = np.einsum("nhwc,khwc->nk", pictures, WEIGHTS)
    chances = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    return np.einsum("nk,khwc->nhwc", chances - np.eye(3)[labels], WEIGHTS)


def by_the_paper(steps, psi, warm_up, first=True, second=True):
    rho = upsilon = omega = np.zeros((SIDE, SIDE, 3))
    for t in range(1, steps + 1):
        g_s = cross_entropy_gradients(np.clip(PICTURES[:5] - rho, 0, 255), [TARGET] * 5)
        g_o = (
            g_s
            if t <= warm_up
            else cross_entropy_gradients(np.clip(PICTURES[5:] - rho, 0, 255), OTHER_LABELS)
        )
        delta = np.mean([np.linalg.norm(g) for g in g_s]) / np.mean([np.linalg.norm(g) for g in g_o])
        xi = 0.5 * (g_s.mean(axis=0) + delta * g_o.mean(axis=0))
        upsilon = 0.9 * upsilon + 0.1 * xi
        omega = 0.999 * omega + 0.001 * xi**2
        ratio = (
            np.sqrt(1 - 0.999**t)
            / (1 - 0.9**t)
            * (upsilon if first else xi)
            / (np.sqrt(omega) if second else 1)
        )
        rho = psi(rho + ratio / np.abs(ratio).max())
    return rho


PROJECTIONS = {
    Norm.LINF: lambda rho: np.sign(rho) * np.minimum(np.abs(rho), 3),
    Norm.L2: lambda rho: min(1, 3 / np.linalg.norm(rho)) * rho,
    Norm.NONE: lambda rho: rho,
}


def take_steps(count, probe, settings):
    state = State.initial(SIDE, CPU)
    for _ in range(count):
        state = finish(paper_step(state, probe, settings, np.random.default_rng(0)))
    return to_array(state.perturbation)


@pytest.mark.parametrize("norm", Norm)
@pytest.mark.parametrize(("steps", "warm_up"), [(1, 0), (7, 2)])
def test_steps_follow_the_formulas_and_carry_the_moments_across_phases(norm, steps, warm_up):
    ours = take_steps(steps, linear_probe(), paper(norm=norm, eta=3, warm_up_iterations=warm_up))
    np.testing.assert_allclose(ours, -by_the_paper(steps, PROJECTIONS[norm], warm_up), atol=2e-3)


@pytest.mark.parametrize(("first", "second"), [(False, True), (True, False), (False, False)])
def test_each_moment_can_be_switched_off(first, second):
    settings = paper(norm=Norm.NONE, warm_up_iterations=2, first_moment=first, second_moment=second)
    expected = by_the_paper(6, PROJECTIONS[Norm.NONE], 2, first, second)
    np.testing.assert_allclose(take_steps(6, linear_probe(), settings), -expected, atol=2e-3)
    assert np.abs(expected - by_the_paper(6, PROJECTIONS[Norm.NONE], 2)).max() > 0.1


def test_pixels_with_zero_gradient_stay_at_zero():
    weights = WEIGHTS.copy()
    weights[:, 0] = 0
    perturbation = take_steps(3, linear_probe(weights), paper(warm_up_iterations=1))
    assert not perturbation[0].any()
    assert perturbation[1:].all() and np.isfinite(perturbation).all()


@pytest.mark.parametrize("recipe", Recipe)
def test_a_classifier_with_no_gradient_at_all_gives_no_step(recipe):
    loop = Loop(
        linear_probe(0 * WEIGHTS),
        Choices(recipe=recipe, iterations=4).settings(SIDE),
        State.initial(SIDE, CPU),
    )
    finish(loop.run())
    assert not loop.perturbation.any()


@pytest.mark.parametrize("recipe", Recipe)
def test_a_nan_loss_ends_training_and_is_named(recipe):
    settings = Choices(recipe=recipe, iterations=4).settings(SIDE)
    with pytest.raises(FoolprintError, match="NaN"):
        finish(Loop(linear_probe(WEIGHTS * np.nan), settings, State.initial(SIDE, CPU)).run())


def test_the_paper_recipe_has_the_papers_schedule():
    settings = Choices(recipe=Recipe.PAPER).settings(224)
    assert (settings.eta, settings.goal, settings.min_confidence) == (15, 0.8, 0.6)
    assert [settings.next_possible_end(i) for i in (0, 100, 199, 200, 1099)] == [200, 200, 200, 300, 1100]
    assert settings.pictures_by(200) == 19_200
    assert settings.iterations == 1100
    assert Choices(recipe=Recipe.PAPER, norm=Norm.NONE).settings(224).goal == 0.95
    assert [default_eta(Norm.L2, side) for side in (112, 224, 299)] == [2250, 4500, 4500]


def test_training_stops_at_the_first_check_that_meets_the_goal():
    settings = paper(norm=Norm.NONE, warm_up_iterations=150, check_every=10)
    loop = Loop(linear_probe(), settings, State.initial(SIDE, CPU))
    finish(loop.run())
    assert (loop.status, loop.state.iteration) == (Status.FINISHED, 160)


def test_an_unreachable_goal_ends_at_the_cap_with_the_best_result_kept():
    probe, fooled, seen = linear_probe(), iter([1, 3, 2]), []

    def scripted_answers(_, levels):
        seen.append(torch.tensor(levels).permute(2, 0, 1))
        yield from ()
        return np.where(np.arange(5) < next(fooled), TARGET, 0)

    probe.answers = scripted_answers
    loop = Loop(probe, paper(warm_up_iterations=2, check_every=3, iterations=11), State.initial(SIDE, CPU))
    finish(loop.run())
    assert (loop.status, loop.state.iteration, loop.best[0]) == (Status.GOAL_NOT_REACHED, 11, 0.6)
    assert torch.equal(loop.perturbation.round().short(), seen[1]) and not torch.equal(seen[1], seen[2])


@given(st.sampled_from([Norm.LINF, Norm.L2]), st.floats(1, 200), st.floats(0.1, 300), st.integers(0, 999))
def test_the_bound_holds_after_rounding_to_grey_levels(norm, eta, spread, seed):
    raw = torch.tensor(np.random.default_rng(seed).normal(0, spread, (8, 8, 3)), dtype=torch.float32)
    projected = project(raw, norm, eta)
    levels = whole_levels(projected.numpy(), norm, eta)
    assert np.linalg.norm(levels.ravel().astype(float), np.inf if norm is Norm.LINF else 2) <= eta
    assert np.abs(levels - projected.numpy()).max() <= 1.5
    torch.testing.assert_close(project(projected, norm, eta), projected)


@pytest.mark.parametrize(
    "choices",
    [
        {"eta": 0},
        {"eta": float("nan")},
        {"eta": 0.06},
        {"iterations": 0},
        {"seed": -1},
        {"norm": Norm.NONE, "eta": 3},
    ],
)
def test_senseless_settings_are_refused(choices):
    with pytest.raises(FoolprintError):
        Choices(**choices).settings(224)
