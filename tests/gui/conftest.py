import shutil

import pytest

from core.classifiers.exporting import export, export_path
from core.classifiers.installed import install
from core.jobs import finish
from core.runs.store import open_run, runs_folder


@pytest.fixture(scope="session")
def exported_model(toy_model):
    """With its export cached, each window's classifier starts without importing torch."""
    installed = finish(install(toy_model))
    if not export_path(installed).exists():
        export(installed)
    return toy_model


@pytest.fixture
def window(open_window, exported_model, until):
    window = open_window(exported_model)
    until(lambda: window.session.classifier)
    return window


@pytest.fixture
def saved_run(toy_run):
    return open_run(shutil.copytree(toy_run.folder, runs_folder() / "saved"))


@pytest.fixture
def attacked(saved_run, window):
    """A window with a run open."""
    window.attack.timing.shut_down()  # these tests train nothing, so spare the core
    window.session.use_run(saved_run)
    return window
