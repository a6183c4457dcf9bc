import numpy as np
import pypdfium2
import pytest
from PIL import Image
from PyQt6.QtCore import Qt
from PyQt6.QtPrintSupport import QPrintDialog
from PyQt6.QtTest import QTest

from core.images.pixels import prepare
from core.luta.settings import Recipe
from core.runs.store import list_runs
from core.sheets.layout import Paper
from core.sheets.options import Layout
from gui.print.views import FullScreenPages
from tests import toys
from tests.driving import answer_file_dialogs, click


@pytest.fixture
def page(attacked):
    click(attacked.page_buttons[attacked.print])
    return attacked.print


def test_the_print_dialog_gets_the_pages_of_the_preview(page, until, monkeypatch, tmp_path):
    page.how_many.choose(4)
    page.arrangement.choose((Layout.MARKED, 2))
    page.paper.choose(Paper.LETTER)
    assert page.page_number.text() == "Page 1 of 2"
    monkeypatch.setattr(
        QPrintDialog,
        "exec",
        lambda dialog: dialog.printer().setOutputFileName(str(tmp_path / "a.pdf")) or True,
    )
    click(page.print_button)
    until(page.outcome.text)
    assert [each.get_size() for each in pypdfium2.PdfDocument(tmp_path / "a.pdf")] == [(792, 612)] * 2


def test_a_dud_is_foretold_and_refining_takes_one_click(page, attacked, until):
    page.arrangement.choose((Layout.MARKED, 1))
    attacked.session.set_strength(0)
    until(lambda: page.forecast.forecast)
    assert "may well fail" in page.forecast.headline.text() and "simulated" in page.forecast.headline.text()
    click(page.forecast.refine_button)
    assert page.refine.isChecked() and not page.pdf_button.isEnabled()
    attacked.session.set_strength(1)
    until(lambda: page.forecast.forecast)
    assert "Refined, not universal" in page.forecast.detail.text() and page.pdf_button.isEnabled()
    assert any("not universal" in caption.text for caption in page.preview.page.captions)
    refined = page.preview.page.pictures[3].pixels
    np.testing.assert_array_equal(attacked.inspect.views["adversarial"].image.image, refined)
    QTest.keyClick(page.refine, Qt.Key.Key_Space)
    assert not np.array_equal(page.preview.page.pictures[3].pixels, refined)


def test_paper_is_the_default_and_hardening_takes_one_click(page, attacked, until):
    assert attacked.attack.form.options.choices.recipe is Recipe.PRINT
    attacked.session.set_strength(0)
    until(page.forecast.harden_button.isVisible)
    click(page.forecast.harden_button)
    until(lambda: len(list_runs()) == 2)
    assert attacked.attack.isVisible() and list_runs()[0][1].settings.recipe is Recipe.PRINT


def test_a_picture_can_go_to_a_phone_or_a_full_screen(page, attacked, until, monkeypatch, tmp_path):
    example = attacked.session.example
    page.arrangement.choose((Layout.PAPER, 1))
    answer_file_dialogs(monkeypatch, tmp_path / "phone.png")
    click(page.phone_button)
    until(page.outcome.text)
    np.testing.assert_array_equal(
        prepare(np.asarray(Image.open(tmp_path / "phone.png")), toys.SIDE), example.adversarial
    )

    click(page.screen_button)
    shown = page.findChild(FullScreenPages)
    assert shown.isFullScreen()
    QTest.keyClick(shown, Qt.Key.Key_Right)
    np.testing.assert_array_equal(shown.page.pictures[0].pixels, example.clean)
    QTest.keyClick(shown, Qt.Key.Key_Escape)
    until(lambda: page.findChild(FullScreenPages) is None)
