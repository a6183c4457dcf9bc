import numpy as np
import pytest
import torch

from core.jobs import finish
from core.luta import training
from core.luta.records import TrainingProgress
from core.luta.settings import Choices, Recipe
from core.runs.manifest import Inputs

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@pytest.fixture
def job(toy_model, photos):
    inputs = Inputs((str(photos.source),), (str(photos.others),))
    return lambda out, recipe: training.train(
        toy_model, "cuda", inputs, "green", Choices(recipe=recipe, iterations=60, eta=32), out
    )


@pytest.mark.parametrize("recipe", Recipe)
def test_on_a_gpu_a_resumed_run_equals_an_unbroken_one_and_fools(job, tmp_path, recipe):
    unbroken, stopped = finish(job(tmp_path / "unbroken", recipe)), job(tmp_path / "stopped", recipe)
    next(step for step in stopped if isinstance(step, TrainingProgress) and step.done > step.total / 2)
    stopped.close()
    resumed = finish(training.resume(tmp_path / "stopped", "cuda"))
    np.testing.assert_array_equal(resumed.tensors["perturbation"], unbroken.tensors["perturbation"])
    assert unbroken.manifest.results.fooling.value > 0.5


@pytest.mark.parametrize("recipe", Recipe)
def test_a_step_does_not_wait_for_the_gpu(job, tmp_path, recipe, monkeypatch):
    from core.luta.loop import STEPS

    step = STEPS[recipe]

    def strict_step(state, *rest):
        torch.cuda.set_sync_debug_mode("error" if state.iteration > 40 else "default")
        try:
            return (yield from step(state, *rest))
        finally:
            torch.cuda.set_sync_debug_mode("default")

    monkeypatch.setitem(STEPS, recipe, strict_step)
    assert finish(job(tmp_path / "run", recipe)).manifest.iteration == 60
