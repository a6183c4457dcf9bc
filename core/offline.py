"""Getting ready for a room with no network."""

from collections.abc import Sequence
from pathlib import Path

from core.classifiers.description import PAPER_CLASSIFIERS
from core.classifiers.devices import available_devices
from core.classifiers.exporting import export_once
from core.classifiers.installed import classifiers_at_hand, install
from core.jobs import Job, Progress
from core.runs.manifest import Manifest
from core.runs.store import list_runs


def classifiers_for_a_talk() -> list[str]:
    """Those that the window lists, which the ready-made attacks use, and those of the saved runs."""
    of_runs = [each.classifier.name for _, each in list_runs() if isinstance(each, Manifest)]
    downloadable = [name for name in of_runs if not Path(name).is_absolute()]
    return list(dict.fromkeys([*PAPER_CLASSIFIERS, *downloadable]))


def missing_classifiers() -> list[str]:
    at_hand = classifiers_at_hand()
    return [name for name in classifiers_for_a_talk() if name not in at_hand]


def fetch_classifiers(names: Sequence[str] = ()) -> Job[list[str]]:
    """Returns their titles. All are downloaded first, as the network may not last."""
    fetched = []
    for name in names or classifiers_for_a_talk():
        fetched.append((yield from install(name)))
    if available_devices()[0] == "cpu":  # or the first use on stage would be slow
        for done, installed in enumerate(fetched):
            yield Progress("Tuning the classifiers for this machine", done, len(fetched))
            export_once(installed, wait=True)
    return [installed.description.identity.title for installed in fetched]
