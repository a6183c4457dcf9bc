import shutil

import numpy as np

from core.advfoolgen.settings import Kind
from core.baselines.rivals import ETA, Rival
from core.classifiers.verdicts import Verdict
from core.defences.catalogue import Transform
from core.luta.records import Status
from core.runs.store import open_run, runs_folder
from tests.driving import click, drop, top


def test_a_generator_trains_with_live_samples_and_stops_and_resumes(window, toy_dataset, until):
    form, monitor, session = window.attack.form, window.attack.monitor, window.session
    form.method.choose(Kind.ADVFOOLGEN)
    form.generator_options.epochs.setValue(2)
    drop(form.sources, toy_dataset)
    until(form.train_button.isEnabled)
    click(form.train_button)
    until(lambda: all(line.xData is not None and len(line.xData) for line in monitor.losses.lines.values()))
    assert monitor.perturbation.pixels.shape == (64, 128, 3)
    click(monitor.progress.stop_button)
    until(monitor.resume_button.isVisible)
    click(monitor.resume_button)
    until(lambda: session.run.manifest.status is Status.FINISHED)
    assert [number.text().split()[0] for number, _ in monitor.figures] == ["Fooling", "Control"]
    assert window.trouble.text.text() == ""


def test_dials_rivals_and_defences_reach_inspect_print_and_live(window, toy_generator, until):
    window.attack.timing.shut_down()
    session, page, bar = window.session, window.inspect, window.inspect.attack_bar
    session.use_run(open_run(shutil.copytree(toy_generator.folder, runs_folder() / "saved")))
    window.go_to(page)
    until(lambda: len(page.gallery.verdicts) == len(session.pictures))
    assert list(page.gallery.verdicts.values()).count(Verdict.TARGET) > len(session.pictures) / 2

    def shows(words):
        until(lambda: session.example and words in session.example.made_by and top(page.adversarial_bars))
        np.testing.assert_array_equal(page.views["adversarial"].image.image, session.example.adversarial)

    bar.epoch.slider.setValue(1)
    click(bar.resample_button)
    shows("epoch 1, noise 0.1, draw 1")
    picture = session.picture
    bar.choice.choose(Rival.I_FGSM)
    bar.choice.activated.emit(0)
    shows("I-FGSM")
    assert session.picture is picture and np.abs(session.example.change).max() == ETA
    assert page.verdict.text() == "Fooled" and not bar.epoch.isVisible()

    plain = page.clean_bars.guesses
    bar.defences.switches[Transform.BIT_DEPTH].trigger()
    until(lambda: page.clean_bars.guesses and page.clean_bars.guesses != plain)
    assert window.live.defences.switches[Transform.BIT_DEPTH].isChecked()

    window.go_to(window.print)
    window.print.how_many.choose(4)
    until(lambda: window.print.pdf_button.isEnabled() and window.print.forecast.forecast)
    assert len(window.sheets.pages) == 4 and not window.print.refine.isVisible()
    assert "toy + bit depth" in window.print.forecast.forecast.results.conditions

    window.go_to(window.live)
    window.live.stream.watch(window.live.rehearsal)
    until(lambda: window.live.verdict.banner.verdict)
    assert window.trouble.text.text() == ""


def test_a_rival_needs_no_run(window, photos, until):
    window.attack.timing.shut_down()
    window.go_to(window.inspect)
    drop(window.inspect, photos.new_source / "0-100.png")
    until(lambda: top(window.inspect.adversarial_bars))
    assert "FGSM" in window.session.example.made_by and top(window.inspect.clean_bars) == "red"


def test_the_arena_runs_from_the_lab_and_keeps_a_half_trained_generator(window, toy_dataset, until):
    window.attack.timing.shut_down()
    window.go_to(window.lab)
    window.lab.cards["arena"].click()
    bench = window.lab.bench
    drop(bench.form.data, toy_dataset)
    until(lambda: bench.hint.text().startswith("Takes about"))
    click(bench.run_button)
    until(lambda: bench.doing.text().endswith("Training"))
    bench.sweeping.stop()
    until(bench.resume_button.isVisible)
    assert open_run(bench.studies.value.folder / "work/advfoolgen-gradients").manifest.title == "AdvFoolGen"
