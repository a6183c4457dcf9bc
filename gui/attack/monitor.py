"""One run, live or saved: its perturbation, its curves and its results."""

from collections.abc import Callable, Sequence

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFrame, QLabel, QSizePolicy

from core.advfoolgen.records import ATTACK, EQUAL_CONTROL, NOISE, GeneratorProgress, LossPoint
from core.attacks import PAPER_MAGNIFICATION
from core.jobs import Progress
from core.luta.records import Status, TrainingProgress
from core.runs.run import GeneratorRun, LutaRun, Run
from core.runs.summary import effects_in_words, generator_outcome, outcome, rehearsed_in_words, run_figures
from gui.tasks import Task
from gui.widgets.basics import STRETCH, button, column, frame, label, plain_tooltip, row
from gui.widgets.curves import Curves, LossCurves
from gui.widgets.painted import PictureView
from gui.widgets.status import TaskProgress


class Monitor(QFrame):
    def __init__(self, training: Task, resume: Callable[[], None], inspect: Callable[[], None]) -> None:
        super().__init__()
        self.title, self.status = label(role="title"), label(role="muted", wrap=True)
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.perturbation = PictureView("The pattern appears here")
        self.curves, self.losses = Curves(), LossCurves()
        self._about_picture, self._about_curves = _caption(""), _caption("")
        self.progress = TaskProgress(training, "Loading the classifier")
        self.resume_button = button("Resume", resume, icon="mdi6.play")
        self.inspect_button = button("Inspect", inspect, "primary")
        self.figures = [(label(role="figure"), label(role="small", wrap=True)) for _ in range(2)]
        self.notes = label(role="small", wrap=True)
        self._results = frame(
            row(*((column(*pair, STRETCH, spacing=0), 1) for pair in self.figures), spacing=16)
        )
        self._points_shown = 0
        training.progressed.connect(self._show_progress)

        pattern = column((self.perturbation, 1), self._about_picture)
        curves = column((self.curves, 3), (self.losses, 2), self._about_curves, spacing=2)
        self.setProperty("role", "card")
        self.setLayout(
            column(
                row((column(self.title, self.status, spacing=2), 1), self.resume_button, self.inspect_button),
                (row((pattern, 4), (curves, 5), spacing=12), 1),
                self.progress,
                self._results,
                self.notes,
                spacing=10,
                margin=14,
            )
        )

    def show_blank(self, title: str, status: str, *, of_generator: bool = False) -> None:
        pattern = f"Perturbation, magnified {PAPER_MAGNIFICATION} times"
        self._about_picture.setText("Clean above, generated below" if of_generator else pattern)
        self._about_curves.setText(f"On training batches, by {'epoch' if of_generator else 'iteration'}")
        self.curves.name_lines(*(("Fooling",) if of_generator else ("Fooling", "Leakage")))
        self.losses.show_losses(())
        self.losses.setVisible(of_generator)
        self.title.setText(title)
        self.status.setText(status)
        self.perturbation.show_pixels(None)
        self.curves.show_curve(())
        self._points_shown = -1
        for widget in (self.resume_button, self.inspect_button, self._results, self.notes):
            widget.hide()

    def show_run(self, run: Run) -> None:
        lines = self._show_luta(run) if isinstance(run, LutaRun) else self._show_generator(run)
        notes = run.manifest.notes
        self.perturbation.show_pixels(run.preview)
        more = f" (and {len(notes) - 1} more: point here to read them)" if notes[1:] else ""
        self.notes.setText("\n".join((*lines, *notes[:1])) + more)
        self.notes.setToolTip(plain_tooltip("\n".join(notes)))
        self.notes.setVisible(bool(self.notes.text()))
        self.inspect_button.show()

    def _show_luta(self, run: LutaRun) -> list[str]:
        manifest = run.manifest
        facts = f"{manifest.classifier.title}, {manifest.settings.recipe} recipe, {manifest.settings.budget}."
        self.show_blank(manifest.title, f"{facts} {outcome(manifest)}")
        self.curves.show_curve(manifest.curve)
        for (number, detail), figure in zip(self.figures, run_figures(manifest), strict=True):
            number.setText(f"{figure.name} {figure.rate.value:.0%}" if figure.rate else figure.name)
            detail.setText(
                f"Held-out photos, on screen: {figure.detail}" if figure.rate else figure.detail.capitalize()
            )
        self.resume_button.setVisible(manifest.results is None)
        self._results.show()
        return rehearsed_in_words(manifest)

    def _show_generator(self, run: GeneratorRun) -> list[str]:
        manifest, effects = run.manifest, run.manifest.effects
        facts = f"{manifest.classifier.title}, {manifest.settings.budget}. {generator_outcome(manifest)}"
        self.show_blank(manifest.title, facts, of_generator=True)
        self._show_losses(manifest.curve)
        self.resume_button.setVisible(manifest.status is Status.UNFINISHED)
        if not effects:
            return effects_in_words(effects) if manifest.status is Status.FINISHED else []
        beside = ("Control", EQUAL_CONTROL) if EQUAL_CONTROL in effects else ("Noise", NOISE)
        for (number, detail), (word, name) in zip(self.figures, (("Fooling", ATTACK), beside), strict=True):
            error = effects[name].error
            number.setText(f"{word} {error.value:.0%}" if error else word)
            counted = error.detail if error else "none was right when clean"
            detail.setText(f"Held-out photos, on screen: {counted}; {effects[name].likeness}")
        self._results.show()
        noise = effects[NOISE].error
        control = "The control was trained with the fooling loss off, and is scaled to equal PSNR."
        return [f"{control} Noise as strong fools {noise.value:.0%}."] if noise and beside[1] != NOISE else []

    def _show_losses(self, curve: Sequence[LossPoint]) -> None:
        self.curves.show_lines([point.epoch for point in curve], [point.error for point in curve])
        self.losses.show_losses(curve)

    def _show_progress(self, step: Progress) -> None:
        if isinstance(step, TrainingProgress | GeneratorProgress) and len(step.curve) != self._points_shown:
            self._points_shown = len(step.curve)
            self.perturbation.show_pixels(step.preview)
            if isinstance(step, TrainingProgress):
                self.curves.show_curve(step.curve)
            else:
                self._show_losses(step.curve)


def _caption(text: str) -> QLabel:
    caption = label(text, "small")
    caption.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return caption
