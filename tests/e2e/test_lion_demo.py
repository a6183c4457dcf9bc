"""The demo as a lecturer gives it: the real window, real weights and real photos."""

import numpy as np
import pypdfium2
from PyQt6.QtTest import QTest

from core.classifiers.verdicts import Verdict
from core.luta.settings import Recipe
from core.sheets.options import Layout
from tests import toys
from tests.driving import answer_file_dialogs, click, drop, top


@toys.needs_data
def test_lions_become_orangutans_on_inspect_on_paper_and_live(open_window, until, monkeypatch, tmp_path):
    window = open_window()
    click(window.page_buttons[window.attack])
    form, inspect, live = window.attack.form, window.inspect, window.live
    drop(form.sources, toys.DATA / "imagenet/train/n02129165")
    QTest.keyClicks(form.target, "orangutan")
    form.options.recipe.choose(Recipe.FAST)
    form.options.iterations.setValue(60)
    until(form.train_button.isEnabled)
    click(form.train_button)
    until(lambda: not window.attack.training.busy)
    results = window.session.run.manifest.results
    assert results.fooling.count == 100 and results.fooling.value > 0.6 and results.clean_fooling.hits == 0

    click(window.attack.monitor.inspect_button)
    until(lambda: len(inspect.gallery.verdicts) == 50)
    inspect.gallery.grid.setCurrentRow(list(inspect.gallery.verdicts.values()).index(Verdict.TARGET))
    until(lambda: top(inspect.adversarial_bars))
    assert (top(inspect.clean_bars), top(inspect.adversarial_bars)) == ("lion", "orangutan")

    click(window.page_buttons[window.print])
    window.print.arrangement.choose((Layout.PAPER, 1))
    answer_file_dialogs(monkeypatch, tmp_path / "lion.pdf")
    click(window.print.pdf_button)
    until(lambda: window.print.outcome.text() == "Saved lion.pdf.")

    click(window.page_buttons[live])
    expected = (("orangutan", Verdict.TARGET), ("lion", Verdict.SOURCE))
    for page, (name, verdict) in zip(pypdfium2.PdfDocument(tmp_path / "lion.pdf"), expected, strict=True):
        # Framed as the guide asks: the picture, 196 mm high with 7 mm margins, fills a 720p frame's height.
        dots_per_mm = 720 / 196
        sheet = np.asarray(page.render(scale=dots_per_mm * 25.4 / 72).to_pil().convert("RGB"))
        margin = round(7 * dots_per_mm)
        frame = sheet[margin : margin + 720, : sheet.shape[1] // 2 * 2]
        answer_file_dialogs(monkeypatch, toys.write_video(tmp_path / f"{name}.mkv", [frame] * 5))
        click(live.stream.video_button)
        until(lambda: live.verdict.banner.guess)
        assert (live.verdict.banner.guess.label.name, live.verdict.banner.verdict) == (name, verdict)
