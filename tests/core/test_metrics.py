from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import binomtest

from core.attacks import Example, magnify, misfit
from core.classifiers.description import Identity, Label
from core.classifiers.verdicts import Aim
from core.jobs import Countdown, Progress
from core.metrics import Rate, Scorer

AIM = Aim((Label(0, "tabby"), Label(1, "Persian")), Label(2, "guacamole"))


def scorer(aim=AIM):
    """Each "picture" is its clean label and its label under attack."""
    attack = SimpleNamespace(aim=aim, example=lambda pair: Example(pair, pair[::-1], "", aim))
    return Scorer(attack, lambda pairs: np.eye(5)[pairs[:, 0]])


@pytest.mark.parametrize(("hits", "count"), [(0, 10), (10, 10), (44, 50), (1, 1)])
def test_the_interval_is_wilsons(hits, count):
    assert Rate(hits, count).interval == pytest.approx(
        binomtest(hits, count).proportion_ci(method="wilson"), abs=1e-6
    )


def test_each_metric_counts_its_own_pictures():
    scoring = scorer()
    scoring.add_sources(np.array([(0, 2), (0, 1), (1, 3), (4, 2), (2, 2)]))
    scoring.add_others(
        np.array([(3, 2), (4, 4), (0, 2), (2, 2), (2, 2), (4, 2)]), [None, None, None, None, 3, 1]
    )
    results = scoring.results()
    assert (results.fooling, results.clean_fooling) == (Rate(3, 5), Rate(1, 5))
    assert (results.clean_accuracy, results.error) == (Rate(3, 5), Rate(2, 3))
    assert (results.leakage, results.clean_leakage) == (Rate(2, 3), Rate(1, 3))


def test_nothing_to_measure_gives_none():
    assert set(vars(scorer().results()).values()) == {None}


def test_the_default_view_is_the_papers():
    assert magnify(np.array([-15, -1, 0, 2, 15], np.int16)).tolist() == [0, 118, 128, 148, 255]


def test_one_rule_says_whether_an_attack_fits_a_classifier():
    attack = SimpleNamespace(classifier=Identity("a", "1", 224))
    assert misfit(attack.classifier, Identity("moved/a", "1", 224)) is None
    assert "other weights" in misfit(attack.classifier, Identity("a", "2", 224)).explanation
    assert misfit(attack.classifier, Identity("b", "2", 224)).usable
    assert not misfit(attack.classifier, Identity("b", "2", 299)).usable


def test_time_left_follows_the_pace_since_resuming():
    now = 0
    countdown = Countdown(lambda: now)
    assert countdown.seconds_left(Progress("Training", 50, 100)) is None
    now = 5
    assert countdown.seconds_left(Progress("Training", 60, 100)) == 20
