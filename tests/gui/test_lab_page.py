import numpy as np
import pytest
from PyQt6.QtCore import QPoint, Qt
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QMessageBox

from core.classifiers.verdicts import Verdict
from core.experiments.catalogue import EXPERIMENTS
from core.experiments.study import studies_folder
from tests.driving import answer_file_dialogs, click, drop


@pytest.fixture
def lab(attacked):
    click(attacked.page_buttons[attacked.lab])
    return attacked.lab


def start(bench, until):
    until(lambda: bench.hint.text().startswith("Takes about"))
    click(bench.run_button)


def test_every_experiment_on_luta_alone_runs_from_its_card_and_shows_a_figure(
    lab, attacked, toy_dataset, until
):
    bench = lab.bench
    drop(bench.form.data, toy_dataset)
    drop(bench.form.others, toy_dataset)
    bench.form.pairs.setPlainText("red = green")
    bench.form.classes.setPlainText("red\nblue")
    for name in [name for name in EXPERIMENTS if name not in ("identities", "arena", "persistence")]:
        click(lab.cards[name])
        if name == "generalisations":
            bench.form.pairs.appendPlainText("grey = blue")
        for field, value in {"iterations": 4, "batch": 4, "samples": 8, "repeats": 1}.items():
            bench.form.numbers[field].setValue(value)
        start(bench, until)
        until(lambda: not bench.sweeping.busy)
        assert attacked.trouble.text.text() == "" and not bench.studies.value.unfinished
        until(lambda: bench.results.figure.pixels is not None)
        assert np.ptp(bench.results.figure.pixels) > 200 and bench.results.tabs.count() > 1
        click(bench.back_button)


def test_transfer_lists_the_other_attacks_and_keeps_the_current_one_ticked(lab, attacked, until):
    click(lab.cards["transfer"])
    until(lambda: lab.bench.form.runs.count() > 6)
    assert lab.bench.form.setup.runs == (str(attacked.session.run.folder),)


def test_a_sweep_shows_its_progress_and_can_be_stopped_resumed_scrubbed_and_exported(
    lab, until, monkeypatch, tmp_path
):
    click(lab.cards["emergence"])
    bench = lab.bench
    assert bench.form.pairs.toPlainText().endswith("source = green")  # from the current run
    bench.form.numbers["repeats"].setValue(12)
    start(bench, until)
    until(lambda: bench.pattern.isVisible() and len(bench.studies.value.unfinished) < 12)
    bench.sweeping.stop()
    until(bench.resume_button.isVisible)
    assert "of 12 done" in bench.studies.currentText()
    click(bench.resume_button)
    until(
        lambda: (
            bench.results.report
            and bench.results.report.tables
            and len(bench.results.report.tables[0].rows) == 12
        )
    )
    results = bench.results
    until(lambda: not results.drawing.busy)
    every = results.figure.pixels
    QTest.keyClick(results.chart, Qt.Key.Key_Down)
    until(lambda: not results.drawing.busy)
    assert results.chart.value == 0 and not np.array_equal(results.figure.pixels, every)
    film = results.film
    last = film.view.pixels
    film.scrubber.slider.setValue(0)
    assert np.ptp(film.view.pixels[:, :32]) == 0 < np.ptp(last[:, :32])

    answer_file_dialogs(monkeypatch, tmp_path)
    click(bench.export_button)
    until(bench.outcome.text)
    assert {"film.gif", "figure.pdf", "every-attack.csv"} < {path.name for path in tmp_path.glob("*/*")}
    monkeypatch.setattr(QMessageBox, "exec", lambda _: QMessageBox.StandardButton.Yes)
    click(bench.delete_button)
    assert not any(studies_folder().iterdir())


def test_a_set_up_that_cannot_run_says_why(lab, until):
    click(lab.cards["strength"])
    lab.bench.form.strengths.setText("5, ten")
    until(lambda: "as numbers" in lab.bench.hint.text())
    assert not lab.bench.run_button.isEnabled()


def test_erasing_or_filtering_the_pattern_gives_the_true_class_back(lab, attacked, until):
    click(lab.cards["eraser"])
    eraser, example = lab.eraser, attacked.session.example
    until(lambda: eraser.banner.verdict is Verdict.TARGET)
    assert np.array_equal(eraser.edited.adversarial, example.adversarial)

    canvas, middle = eraser.canvas, eraser.canvas.rect().center()
    QTest.mouseClick(canvas, Qt.MouseButton.LeftButton, pos=middle)
    assert not eraser.edited.change[15:17, 15:17].any()
    assert np.array_equal(eraser.edited.change[:8], example.change[:8])
    QTest.mouseClick(canvas, Qt.MouseButton.RightButton, pos=middle)
    assert np.array_equal(eraser.edited.adversarial, example.adversarial)
    eraser.brush.slider.setValue(40)
    for x, y in ((-1, -1), (-1, 1), (1, -1), (1, 1)):
        QTest.mouseClick(canvas, Qt.MouseButton.LeftButton, pos=middle + QPoint(x, y) * (canvas.width() // 4))
    until(lambda: eraser.banner.verdict is Verdict.SOURCE)

    click(eraser.reset_button)
    until(lambda: eraser.banner.verdict is Verdict.TARGET)
    eraser.band.setValue((3, 4))
    until(lambda: eraser.banner.verdict is Verdict.SOURCE)
