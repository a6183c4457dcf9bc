from pathlib import Path

import pytest
from PyQt6.QtWidgets import QInputDialog, QMessageBox

from capture import own_object
from capture.sources import Playback, VideoFile
from core.classifiers import own_code
from core.classifiers.model_folder import list_model_folders
from core.classifiers.teaching.lesson import Method
from gui.left_off import recall
from tests import toys
from tests.driving import answer_file_dialogs, click, drop


@pytest.fixture
def page(window):
    window.attack.timing.shut_down()
    click(window.page_buttons[window.classifiers])
    return window.classifiers


def answer_questions(monkeypatch, text):
    monkeypatch.setattr(QInputDialog, "getText", lambda *_: (text, True))


def test_faces_need_consent_and_the_taught_classifier_is_ready_to_attack(
    page, window, toy_dataset, until, monkeypatch
):
    form, report = page.form, page.report
    form.subject.choose(True)
    drop(form.photos, toy_dataset)
    until(lambda: "red (28)" in form.classes.text())
    assert not form.teach_button.isEnabled() and not form.camera_button.isEnabled()
    form.consent.setChecked(True)
    form.method.choose(Method.SCRATCH)
    form.epochs.setValue(8)
    form.name.setText("../my <b>faces")
    click(form.teach_button)
    until(lambda: report.taught or window.trouble.text.text())
    assert [Path(window.session.model)] == list_model_folders() and report.title.text() == "my-b-faces"
    assert sum(report.confusion.counts.values()) == 40 and len(report.curves.lines[0].xData) > 5

    click(report.attack_button)
    until(lambda: window.attack.form.sources.chosen_class)
    click(window.page_buttons[page])
    monkeypatch.setattr(QMessageBox, "exec", lambda _: QMessageBox.StandardButton.Yes)
    monkeypatch.setattr(window.session, "use_classifier", lambda _: None)
    click(page.library.delete_button)
    assert not list_model_folders()


def test_classes_are_recorded_with_the_camera(page, window, until, monkeypatch, tmp_path):
    monkeypatch.setattr(own_object, "SECONDS", 0.2)
    for label, name in enumerate(("mug", "thé vert")):
        frames = [toys.picture(label, seed, 96) for seed in range(60)]
        answer_questions(monkeypatch, name)
        click(page.form.camera_button)
        recorder = page.form.recorder
        recorder.stream.watch(Playback(VideoFile(toys.write_video(tmp_path / f"{label}.avi", frames))))
        for _ in range(2):
            until(recorder.record_button.isEnabled)
            click(recorder.record_button)
        until(lambda r=recorder: r.use_button.isVisible() and r.use_button.isEnabled())
        click(recorder.use_button)
        until(lambda name=name: name in page.form.classes.text())
    assert page.form.teach_button.isEnabled()
    for name in ("MUG", "../up"):
        answer_questions(monkeypatch, name)
        click(page.form.camera_button)
        assert name in window.trouble.text.text() and page.form.recorder is recorder


def test_a_checkpoint_is_measured_before_it_is_saved(page, window, toy_model, toy_dataset, until, tmp_path):
    (tmp_path / "labels.txt").write_text("\n".join(toys.CLASSES))
    page.library.bring_menu.actions()[0].trigger()
    dialog = page.library.dialog
    typed = {"checkpoint": Path(toy_model, "model.safetensors"), "architecture": "test_resnet", "mean": 0.5}
    for field, text in (
        typed | {"std": 0.5, "labels": tmp_path / "labels.txt", "check_on": toy_dataset}
    ).items():
        getattr(dialog, field).setText(str(text))
    dialog.side.setValue(toys.SIDE)
    click(dialog.check_button)
    until(lambda: "of 40" in dialog.outcome.text())
    assert not list_model_folders()
    click(dialog.save_button)
    until(lambda: window.session.classifier and window.session.model != toy_model)
    assert window.session.classifier.description.label(1).name == "green"


def test_a_function_runs_when_picked_and_is_not_reopened(
    page, window, toy_model, until, monkeypatch, tmp_path
):
    own_code.permitted.clear()
    name = toys.write_function(tmp_path / "mine.py", toy_model)
    window.session.use_classifier(name)  # as a saved run would
    until(lambda: "runs only when you name it" in window.trouble.text.text())
    assert not (tmp_path / "mine.ran").exists()
    answer_file_dialogs(monkeypatch, tmp_path / "mine.py")
    answer_questions(monkeypatch, "build")
    page.library.bring_menu.actions()[-1].trigger()
    until(lambda: window.session.classifier)
    window.close()
    assert recall().model == toy_model
