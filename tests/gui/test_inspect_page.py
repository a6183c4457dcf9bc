import numpy as np
import pytest
from PIL import Image
from PyQt6.QtCore import QPoint, QPointF, Qt
from PyQt6.QtGui import QWheelEvent

from core.classifiers.verdicts import Verdict
from core.images.pixels import enlarge
from gui.images import to_qimage
from tests import toys
from tests.driving import answer_file_dialogs, click, drop, top


@pytest.fixture
def page(attacked, until):
    click(attacked.page_buttons[attacked.inspect])
    until(lambda: top(attacked.inspect.adversarial_bars))
    return attacked.inspect


def test_the_slider_reclassifies_the_picture_and_the_grid(page, until, toy_run):
    assert (top(page.clean_bars), top(page.adversarial_bars), page.verdict.text()) == (
        "red",
        "green",
        "Fooled",
    )
    until(lambda: len(page.gallery.verdicts) == 6)
    assert list(page.gallery.verdicts.values()).count(Verdict.TARGET) == toy_run.manifest.results.fooling.hits
    for percent in range(100, -1, -10):
        page.strength.slider.setValue(percent)
    until(lambda: page.adversarial_bars.guesses == page.clean_bars.guesses)
    until(lambda: list(page.gallery.verdicts.values()) == [Verdict.SOURCE] * 6)


def test_zoom_is_linked_and_pixels_can_be_read(page, qapp, toy_run):
    clean, _, adversarial = page.views.values()
    before, spot = np.ptp(adversarial.box.viewRange()[1]), QPointF(clean.rect().center()) + QPointF(30, 20)
    no_keys = (Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False)
    wheel = QWheelEvent(spot, clean.mapToGlobal(spot), QPoint(), QPoint(0, 600), *no_keys)
    qapp.sendEvent(clean.viewport(), wheel)
    assert np.ptp(adversarial.box.viewRange()[1]) < before / 2
    np.testing.assert_allclose(adversarial.box.viewRange(), clean.box.viewRange(), atol=0.2)

    adversarial.scene().sigMouseMoved.emit(adversarial.box.mapViewToScene(QPointF(17.5, 15.5)))
    example = toy_run.attack.example(toy_run.gallery[0])
    red = f"R {example.clean[15, 17, 0]}{example.change[15, 17, 0]:+d}={example.adversarial[15, 17, 0]}"
    assert page.read_out.text().startswith(f"Pixel 17, 15\n{red}")


def test_dropped_and_pasted_pictures_are_attacked(page, until, qapp, attacked, tmp_path):
    drop(page, toys.write_pictures(tmp_path / "new", 2, 1))
    until(lambda: top(page.clean_bars) == "blue")
    pasted = toys.picture(3, 900)
    qapp.clipboard().setImage(to_qimage(enlarge(pasted, 3)))
    page.paste()
    until(lambda: top(page.clean_bars) == "yellow")
    np.testing.assert_array_equal(attacked.session.picture.pixels, pasted)
    assert page.gallery.grid.count() == 8


def test_a_training_picture_is_marked_as_one(page, until, photos):
    drop(page, photos.source)
    until(lambda: page.gallery.grid.count() == 36)
    assert page.gallery.heading.text() == "Pictures (24 used in training)"


def test_the_exported_png_is_what_is_shown(page, monkeypatch, tmp_path):
    page.strength.slider.setValue(60)
    page.magnification.slider.setValue(3)
    exported = []
    for number, action in enumerate(page.export_menu.actions()):
        answer_file_dialogs(monkeypatch, tmp_path / f"{number}.png")
        action.trigger()
        exported.append(np.asarray(Image.open(tmp_path / f"{number}.png")).astype(int))
    for pixels, view in zip(exported, page.views.values(), strict=True):
        np.testing.assert_array_equal(pixels, view.image.image)
    np.testing.assert_array_equal(exported[1], 128 + 3 * (exported[2] - exported[0]))
