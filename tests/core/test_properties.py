from dataclasses import replace

import msgspec
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from core.classifiers.description import Label
from core.classifiers.verdicts import Aim
from core.errors import FoolprintError
from core.luta.algorithm import project
from core.luta.settings import Choices, Effort, Leakage, Norm, Recipe
from core.runs import store
from core.runs.manifest import Inputs, encode
from core.runs.summary import fooling_in_words
from tests import toys

STORED = toys.FIXTURES / "run-format-1"
ORDERS = {Norm.LINF: np.inf, Norm.L2: 2}
labels = st.builds(Label, st.integers(0, 20_000), st.text())
choices = st.builds(
    Choices,
    recipe=st.sampled_from(Recipe),
    effort=st.sampled_from(Effort),
    leakage=st.sampled_from(Leakage),
    norm=st.sampled_from(Norm),
    seed=st.integers(0, 2**63 - 1),
)


@given(st.sampled_from(list(ORDERS)), st.floats(1, 255), st.floats(0, 300), st.integers(0, 2**32))
def test_a_projection_is_the_nearest_point_of_the_ball(norm, eta, spread, seed):
    point, *rivals = torch.from_numpy(np.random.default_rng(seed).normal(0, spread, (9, 48)))
    projected = project(point, norm, eta)
    assert projected.norm(ORDERS[norm]) <= eta * (1 + 1e-9)
    if point.norm(ORDERS[norm]) <= eta:
        assert torch.equal(projected, point)
    torch.testing.assert_close(project(projected, norm, eta), projected)
    for rival in rivals:  # seen from the nearest point of a convex set, the rest of it lies behind
        assert (point - projected) @ (project(rival, norm, eta) - projected) <= 1e-6


@given(st.text(), st.lists(labels, min_size=1, max_size=5), labels, choices, st.lists(st.text(), max_size=3))
def test_any_manifest_comes_back_as_it_was_saved(tmp_path_factory, title, source, target, chosen, texts):
    manifest = replace(
        store.read_manifest(STORED),
        title=title,
        aim=Aim(tuple(source), target),
        choices=chosen,
        settings=chosen.settings(toys.SIDE),
        inputs=Inputs(tuple(texts)),
        notes=tuple(texts),
    )
    (tmp_path_factory.getbasetemp() / store.MANIFEST).write_bytes(encode(manifest))
    assert store.read_manifest(tmp_path_factory.getbasetemp()) == manifest


def fields_of(value, path=()):
    parts = (
        value.items() if isinstance(value, dict) else enumerate(value[:1] if isinstance(value, list) else ())
    )
    for key, part in parts:
        yield (*path, key)
        yield from fields_of(part, (*path, key))


@pytest.mark.parametrize("wrong", [None, -1, 0, 2**70, "text", [], {}])
def test_a_manifest_with_any_field_spoilt_works_or_is_named(tmp_path, wrong):
    for path in STORED.glob("*.safetensors"):
        (tmp_path / path.name).write_bytes(path.read_bytes())
    sound, refusals = (STORED / store.MANIFEST).read_bytes(), []
    for *parents, key in fields_of(msgspec.json.decode(sound)):
        spoilt = part = msgspec.json.decode(sound)
        for parent in parents:
            part = part[parent]
        part[key] = wrong
        (tmp_path / store.MANIFEST).write_bytes(msgspec.json.encode(spoilt))
        try:
            run = store.open_run(tmp_path)
        except FoolprintError as error:
            refusals.append(str(error))
        else:
            assert run.attack.example(run.gallery[0]).adversarial.shape == run.gallery[0].shape
            assert isinstance(fooling_in_words(run.manifest), str)
    assert refusals and all(str(tmp_path) in each for each in refusals)
