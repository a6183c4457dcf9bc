"""Puts the window back as it was left, and keeps that record current, so that even a crash loses no place."""

from dataclasses import replace
from typing import TYPE_CHECKING

from PyQt6.QtCore import QObject, QTimer

from core.classifiers.own_code import is_function
from core.files import as_text
from core.runs import ready_made
from core.runs.run import GeneratorRun, Run
from gui.left_off import LeftOff, open_files, record
from gui.session import Added
from gui.tasks import Task

if TYPE_CHECKING:
    from gui.window import Window

RECORD_MILLISECONDS = 2000


class Reopening(QObject):
    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self._window, self._recorded = window, LeftOff()
        self._run_is_out_of_reach = False
        self.opening, self._recording = Task(self), Task(self)
        self.opening.succeeded.connect(self._opened)
        self.opening.failed.connect(window.session.trouble)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._record_changes)

    def reopen(self, left_off: LeftOff) -> None:
        """No camera is started, and the rehearsal camera is not chosen again."""
        window, self._recorded = self._window, left_off
        window.session.use_classifier(left_off.model)
        window.restoreGeometry(left_off.geometry)
        window.go_to_name(left_off.page)
        if left_off.sheet:
            window.print.choose(left_off.sheet, left_off.sheet_pictures)
        window.live.stream.preferred_camera = left_off.camera
        window.live.mode.choose(left_off.mode)
        window.live.correct_colour.setChecked(left_off.correct_colour)
        self.opening.call(lambda: open_files(left_off))
        self._timer.start(RECORD_MILLISECONDS)

    def close(self) -> None:
        self._timer.stop()
        self._recording.wait(1)
        record(self._now())

    def _opened(self, files: tuple[Run | None, list[Added], list[str]]) -> None:
        (run, added, remarks), session, left_off = files, self._window.session, self._recorded
        self._run_is_out_of_reach = run is None and left_off.run is not None
        if run and session.run is None:
            session.use_run(run, keep_classifier=True)
            session.add_pictures(added)
            if picture := next((each for each in session.pictures if each.name == left_off.picture), None):
                session.show_picture(picture)
            session.set_strength(left_off.strength)
            session.set_refining(left_off.refined)
            if isinstance(run, GeneratorRun) and (left_off.dials.epoch or 0) <= run.manifest.epochs:
                session.set_dials(left_off.dials)
            self._window.sheets.have_made()
        if remarks:
            session.trouble.emit(" ".join(remarks[:3]))

    def _record_changes(self) -> None:
        if (now := self._now()) != self._recorded:
            self._recorded = now
            self._recording.call(lambda: record(now))

    def _now(self) -> LeftOff:
        window, session, live = self._window, self._window.session, self._window.live
        self._run_is_out_of_reach &= session.run is None  # its drive may be back next time
        if self.opening.busy or self._run_is_out_of_reach:
            return self._recorded
        page = window.pages.currentWidget()
        return replace(
            self._recorded,
            geometry=self._recorded.geometry if window.isFullScreen() else window.saveGeometry().data(),
            page=page.accessibleName() if page else "",
            # A name that does not load is not worth coming back to, and code does not run unasked.
            model=session.model
            if session.classifier and not is_function(session.model)
            else self._recorded.model,
            run=as_text(ready_made.portable(session.run.folder)) if session.run else None,
            added=tuple(as_text(str(each.path)) for each in session.added if each.path),
            picture=session.picture.name if session.picture else None,
            strength=session.strength,
            refined=session.refined,
            dials=session.dials,
            sheet=window.sheets.options,
            sheet_pictures=window.print.how_many.value,
            camera=live.stream.preferred_camera,
            mode=live.mode.value,
            correct_colour=live.correct_colour.isChecked(),
        )
