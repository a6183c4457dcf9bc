import shutil

from PyQt6.QtWidgets import QInputDialog

from core.runs.store import list_runs, open_run, runs_folder
from core.sheets.options import SheetOptions
from gui.printing import print_pages, printer_for
from gui.session import Dials
from tests import toys
from tests.driving import answer_file_dialogs, click, fill_in_attack


def test_a_training_keeps_its_classifier_when_another_is_chosen(window, until, photos, toy_model, tmp_path):
    other = shutil.copytree(toys.FIXTURES / "model-format-1", tmp_path / "other")
    click(fill_in_attack(window, until, photos, 100).train_button)
    until(lambda: window.attack.monitor.perturbation.pixels is not None)
    window.session.use_classifier(str(other))
    assert window.attack.training.busy
    until(lambda: window.session.run and window.session.judge)
    manifest = window.session.run.manifest
    assert manifest.classifier.name == window.session.model == toy_model and manifest.iteration == 100
    assert not window.trouble.isVisible() and not window.misfit.isVisible()


def test_a_run_that_is_deleted_while_in_use_still_prints(attacked, until, tmp_path, monkeypatch):
    shutil.rmtree(attacked.session.run.folder)
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, **__: ("Mine", True))
    click(attacked.attack.runs.rename_button)
    assert "is not a saved run" in attacked.trouble.text.text() and not list_runs()
    attacked.go_to(attacked.print)
    answer_file_dialogs(monkeypatch, tmp_path / "a.pdf")
    click(attacked.print.pdf_button)
    until(lambda: attacked.print.outcome.text() == "Saved a.pdf.")
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")


def test_a_generator_that_is_deleted_while_in_use_is_named(window, until, toy_generator):
    folder = shutil.copytree(toy_generator.folder, runs_folder() / "generator")
    window.attack.timing.shut_down()
    window.session.use_run(open_run(folder))
    until(lambda: window.session.example)
    shutil.rmtree(folder)
    window.session.set_dials(Dials(epoch=1))
    until(window.trouble.isVisible)
    assert f"{folder}" in window.trouble.text.text() and "missing" in window.trouble.text.text()
    assert window.session.example is None


def test_printing_to_a_file_that_is_stopped_leaves_no_part_of_it(qapp, toy_run, tmp_path):
    options = SheetOptions()
    printer = printer_for(options.paper)
    printer.setOutputFileName(str(tmp_path / "a.pdf"))
    job = print_pages(
        options.pages([("a", toy_run.attack.example(toy_run.gallery[0]))], toy_run.attack), printer
    )
    next(job)
    job.close()
    assert not list(tmp_path.iterdir())


def test_two_windows_see_each_others_runs(window, open_window, exported_model, until, toy_run):
    second = open_window(exported_model)
    until(lambda: second.attack.runs.grid.count())
    listed = second.attack.runs.grid.count()
    window.session.use_run(open_run(shutil.copytree(toy_run.folder, runs_folder() / "new")))
    for page in (second.inspect, second.attack):
        second.go_to(page)
    until(lambda: second.attack.runs.grid.count() == listed + 1)
    second.close()
    window.close()
    third = open_window()
    until(lambda: third.session.run)
    assert third.session.run.folder.name == "new"
