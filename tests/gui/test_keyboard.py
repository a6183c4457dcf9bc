from PyQt6 import QtWidgets
from PyQt6.QtCore import Qt
from PyQt6.QtTest import QTest

KINDS = "AbstractButton AbstractItemView SpinBox ComboBox GraphicsView LineEdit PlainTextEdit Slider TabBar"
CONTROLS = tuple(getattr(QtWidgets, f"Q{kind}") for kind in KINDS.split())


def controls_on(page):
    found = [each for each in page.findChildren(CONTROLS) if each.isVisible() and each.isEnabled()]
    whole = [each for each in found if not any(o is not each and o.isAncestorOf(each) for o in found)]
    return [each for each in whole if not isinstance(each, QtWidgets.QGraphicsView) or each.accessibleName()]


def name_of(control):
    return control.accessibleName() or (
        control.text() if isinstance(control, QtWidgets.QAbstractButton) else ""
    )


def faults_on(page):
    window, reached = page.window(), set()
    for _ in range(80):
        QTest.keyClick(window.focusWidget() or window, Qt.Key.Key_Tab)
        reached.add(window.focusWidget())
    controls = controls_on(page)
    assert controls
    return [f"{each} {name_of(each)} is out of reach" for each in controls if each not in reached] + [
        f"{each} on {page.accessibleName()} has no name" for each in controls if not name_of(each)
    ]


def test_every_page_has_a_key_and_tab_reaches_every_control_by_name(attacked, until):
    attacked.activateWindow()
    until(attacked.isActiveWindow)
    faults = []
    for number, page in enumerate(attacked.page_buttons, 1):
        QTest.keyClick(attacked, str(number), Qt.KeyboardModifier.ControlModifier)
        until(page.isVisible)
        faults += faults_on(page)
    attacked.go_to(attacked.lab)
    for card in attacked.lab.cards.values():
        card.click()
        faults += faults_on(attacked.lab)
    assert not faults, "\n".join(faults)


def test_keys_zoom_and_pan_the_three_pictures_and_read_a_pixel(attacked):
    attacked.go_to(attacked.inspect)
    clean, _, adversarial = attacked.inspect.views.values()
    whole = adversarial.box.targetRect()
    QTest.keyClicks(clean, "++")
    QTest.keyClick(clean, Qt.Key.Key_Right)
    part = adversarial.box.targetRect()
    assert part.width() < whole.width() / 3 and part.center().x() > whole.center().x()
    assert attacked.inspect.read_out.text().startswith("Pixel 1")
    QTest.keyClicks(clean, "0")
    assert adversarial.box.targetRect().width() >= len(attacked.session.picture.pixels)
