import json
import os
import shutil
import tempfile
import threading
from types import SimpleNamespace

# Before anything imports Qt or looks for the user's folders.
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ["FOOLPRINT_HOME"] = tempfile.mkdtemp(prefix="foolprint-tests-")

import pytest
from hypothesis import settings

from cli.app import execute
from core.files import data_folder
from core.jobs import finish
from core.luta.settings import Choices
from core.runs.manifest import Inputs
from tests import toys
from tests.driving import PATIENCE, children_running

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_sessionfinish():
    for child in children_running("core.classifiers.exporting"):  # exports that are still under way
        child.kill()
    shutil.rmtree(os.environ["FOOLPRINT_HOME"], ignore_errors=True)


@pytest.fixture(autouse=True)
def empty_data_folder_and_no_stray_threads():
    shutil.rmtree(data_folder(), ignore_errors=True)
    before = set(threading.enumerate())
    yield
    # Pool threads idle by design, and tqdm keeps a monitor.
    ours = [t for t in set(threading.enumerate()) - before if t.daemon and type(t) is threading.Thread]
    for thread in ours:
        thread.join(5)
    assert not [thread for thread in ours if thread.is_alive()]


@pytest.fixture(autouse=True)
def no_export_of_throwaway_classifiers(request, monkeypatch):
    """Each would hold a core for ten seconds after its test had ended."""
    if "export" not in request.node.name:
        monkeypatch.setattr("core.classifiers.prediction.export_in_background", lambda _: None)


@pytest.fixture(scope="session")
def toy_model(tmp_path_factory):
    return toys.write_model(tmp_path_factory.mktemp("models") / "toy")


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    """Unlabelled folders: red pictures as the source, and the rest."""
    root = tmp_path_factory.mktemp("photos")
    for label in (2, 3, 4):
        toys.write_pictures(root / "misc", label, 12)
        toys.write_pictures(root / "new misc", label, 4, first_seed=100)
    return SimpleNamespace(
        source=toys.write_pictures(root / "source", 0, 30),
        new_source=toys.write_pictures(root / "new source", 0, 8, first_seed=100),
        others=root / "misc",
        new_others=root / "new misc",
    )


@pytest.fixture(scope="session")
def training_job(toy_model, photos):
    from core.luta.training import train

    def job(out, *, sources=None, others=None, target="green", source_class=None, model=toy_model, **choices):
        sources = [photos.source] if sources is None else sources
        others = [photos.others] if others is None else others
        inputs = Inputs(tuple(map(str, sources)), tuple(map(str, others)), source_class)
        return train(model, "cpu", inputs, target, Choices(**{"iterations": 24, **choices}), out)

    return job


@pytest.fixture(scope="session")
def toy_run(training_job, tmp_path_factory):
    """Turns red into green. Shared between tests, so copy it before changing it."""
    return finish(training_job(tmp_path_factory.mktemp("runs") / "run", iterations=60, eta=24))


@pytest.fixture(scope="session")
def generator_job(toy_model, toy_dataset):
    from core.advfoolgen.settings import GeneratorSettings
    from core.advfoolgen.training import train

    def job(out, *, model=toy_model, **settings):
        settings = GeneratorSettings(**{"epochs": 2, "epoch_pictures": 128, **settings})
        return train(model, "cpu", [str(toy_dataset)], settings, out)

    return job


@pytest.fixture(scope="session")
def toy_generator(generator_job, tmp_path_factory):
    return finish(generator_job(tmp_path_factory.mktemp("runs") / "generator", epochs=3, epoch_pictures=480))


@pytest.fixture
def foolprint(capsys, qapp):
    def run(*arguments):
        capsys.readouterr()
        status = execute([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err, json=lambda: json.loads(out))

    return run


@pytest.fixture
def until(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)


@pytest.fixture
def open_window(qtbot):
    from gui.window import Window

    def open_with(*arguments):
        window = Window(*arguments)
        qtbot.addWidget(window)
        window.show()
        return window

    return open_with


@pytest.fixture(scope="session")
def toy_dataset(tmp_path_factory):
    """Class folders under train and val. Nothing is violet."""
    root = tmp_path_factory.mktemp("dataset")
    for label in range(5):
        toys.write_pictures(root / "train" / toys.CLASSES[label], label, 20, first_seed=200)
        toys.write_pictures(root / "val" / toys.CLASSES[label], label, 8, first_seed=300)
    return root
