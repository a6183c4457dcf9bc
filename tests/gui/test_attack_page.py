import psutil
from PyQt6.QtCore import Qt
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QInputDialog, QLabel, QMessageBox

from core.luta.settings import Norm
from core.runs import ready_made
from core.runs.store import list_runs, read_manifest
from tests import toys
from tests.driving import children_running, click, drop, fill_in_attack


def test_training_shows_its_progress_and_can_be_stopped_and_resumed(window, until, photos):
    monitor, session = window.attack.monitor, window.session
    assert not window.attack.form.train_button.isEnabled() and "Add photos" in window.attack.form.hint.text()
    form = fill_in_attack(window, until, photos, 600)
    until(lambda: form.hint.text().startswith("Takes about"))
    assert form.sources.summary.text().startswith("30 photos")
    click(form.train_button)
    until(lambda: monitor.curves.lines[1].xData is not None and len(monitor.curves.lines[1].xData))
    assert monitor.perturbation.pixels.std() > 10 and not form.train_button.isEnabled()
    click(monitor.progress.stop_button)
    until(monitor.resume_button.isVisible)
    assert (
        0 < session.run.manifest.iteration < 600 and "until training finishes" in monitor.figures[0][1].text()
    )
    click(monitor.resume_button)
    until(lambda: session.run.manifest.results)
    assert " of 6; 95% interval" in monitor.figures[0][1].text() and not monitor.resume_button.isVisible()
    grid = window.attack.runs.grid
    until(lambda: grid.count() == 1 + len(ready_made.folders()) and "%" in grid.item(0).text())


def test_a_refusal_is_shown_and_closing_mid_training_keeps_the_progress(window, until, photos):
    form, monitor = fill_in_attack(window, until, photos, 100_000), window.attack.monitor
    form.target.setText("red")
    click(form.train_button)
    until(lambda: "target equals the source" in window.trouble.text.text())
    form.target.setText("green")
    click(form.train_button)
    until(lambda: monitor.curves.lines[0].xData is not None and len(monitor.curves.lines[0].xData))
    assert not window.trouble.isVisible()
    workers = children_running("spawn_main")
    window.close()
    ((_, manifest),) = list_runs()
    assert manifest.iteration > 0 and manifest.results is None
    assert workers and not psutil.wait_procs(workers, timeout=10)[1]


def test_a_dataset_offers_its_classes_and_supplies_the_others(attacked, until, tmp_path):
    form = attacked.attack.form
    for label, count in ((0, 3), (2, 5)):
        toys.write_pictures(tmp_path / toys.CLASSES[label], label, count)
    drop(form.sources, tmp_path)
    until(lambda: form.sources.summary.text().startswith("5 photos"))
    assert form.inputs.source_class == "#2" and form.inputs.others == form.inputs.sources
    QTest.keyClick(form.sources.class_choice, Qt.Key.Key_Down)
    QTest.keyClick(form.options.device, Qt.Key.Key_Down)
    until(lambda: attacked.session.classifier and form.sources.summary.text().startswith("3 photos"))
    assert form.inputs.source_class == "#0"
    form.options.norm.choose(Norm.L2)
    assert form.options.choices.eta == round(4500 * 32 / 224)


def test_an_empty_folder_is_refused_and_the_earlier_photos_stay(attacked, until, tmp_path):
    zone = attacked.attack.form.sources
    zone.samples.actions()[0].trigger()
    until(lambda: zone.summary.text().startswith("1 photo"))
    drop(zone, tmp_path)
    until(attacked.trouble.isVisible)
    assert "no readable pictures" in attacked.trouble.text.text() and len(zone.places) == 1


def test_a_saved_run_can_be_reopened_renamed_and_deleted(saved_run, window, until, monkeypatch):
    runs = window.attack.runs
    until(lambda: runs.grid.count() == 1 + len(ready_made.folders()))
    place = runs.grid.visualItemRect(runs.grid.item(0)).center()
    QTest.mouseClick(runs.grid.viewport(), Qt.MouseButton.LeftButton, pos=place)
    until(lambda: window.attack.monitor.title.text() == "red → green")

    monkeypatch.setattr(QInputDialog, "getText", lambda *_, **__: ("<h1>Mine", True))
    click(runs.rename_button)
    assert read_manifest(saved_run.folder).title == window.attack.monitor.title.text() == "<h1>Mine"
    showing = [label for label in window.findChildren(QLabel) if "<h1>" in label.text()]
    assert {label.textFormat() for label in showing} == {Qt.TextFormat.PlainText}

    for answer, remains in (
        (QMessageBox.StandardButton.Cancel, True),
        (QMessageBox.StandardButton.Yes, False),
    ):
        monkeypatch.setattr(QMessageBox, "exec", lambda _, answer=answer: answer)
        click(runs.delete_button)
        assert saved_run.folder.exists() == (window.session.run is not None) == remains


def test_a_classifier_that_does_not_fit_is_explained(attacked, until, tmp_path):
    picker = attacked.attack.form.classifier
    picker.setEditText(toys.write_model(tmp_path / "larger", side=40))
    QTest.keyClick(picker.lineEdit(), Qt.Key.Key_Return)
    until(attacked.misfit.isVisible)
    assert "takes 40 px" in attacked.misfit.text.text()
    click(attacked.misfit.button)
    until(lambda: attacked.session.judge and not attacked.misfit.isVisible())


def test_the_theme_switches_and_is_remembered(attacked, open_window, exported_model, qapp):
    light = qapp.palette().window().color().lightness()
    click(attacked.theme_button)
    open_window(exported_model)
    assert qapp.palette().window().color().lightness() < 50 < light
