"""A run once it is open: its manifest and tensors, and the attack that they make."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeAlias, TypeVar

from numpy.typing import NDArray

from core.advfoolgen.crafting import Drawing
from core.attacks import magnify
from core.errors import FoolprintError
from core.files import data_folder
from core.images.fingerprints import Fingerprints, fingerprint
from core.images.pixels import Pixels
from core.luta.perturbation import Perturbation
from core.runs import ready_made
from core.runs.manifest import GeneratorManifest, LutaManifest, Manifest

GENERATORS, REFINED = "generator-*.safetensors", "refined"

Tensors: TypeAlias = dict[str, NDArray[Any]]


M = TypeVar("M", bound=Manifest)


@dataclass(frozen=True)
class _Run(Generic[M]):
    folder: Path
    manifest: M
    tensors: Tensors
    gallery: Pixels

    @property
    def is_ready_made(self) -> bool:
        return ready_made.holds(self.folder)

    @property
    def trained_on(self) -> Fingerprints:
        return Fingerprints(self.tensors["fingerprints"])

    def has_seen(self, picture: Pixels) -> bool:
        return fingerprint(picture) in self.trained_on


@dataclass(frozen=True)
class LutaRun(_Run[LutaManifest]):
    """Held whole in memory, so it stays usable if its folder is moved or deleted."""

    @cached_property
    def attack(self) -> Perturbation:
        manifest = self.manifest
        return Perturbation(
            self.tensors["perturbation"], manifest.settings, manifest.classifier, manifest.aim
        )

    @property
    def preview(self) -> Pixels:
        return magnify(self.tensors["perturbation"])

    @property
    def refinements_folder(self) -> Path:
        """The installation that holds a ready-made attack may be read-only, and is replaced on upgrading."""
        return data_folder() / REFINED / self.folder.name if self.is_ready_made else self.folder / REFINED


@dataclass(frozen=True)
class GeneratorRun(_Run[GeneratorManifest]):
    """Its generators, one for each epoch, are read from its folder as they are needed."""

    @property
    def preview(self) -> Pixels:
        return self.tensors["preview"]

    def generator_path(self, epoch: int, *, control: bool = False) -> Path:
        return self.folder / GENERATORS.replace("*", f"{'control-' * control}{epoch}")

    def craft(
        self, epoch: int | None = None, noise: float | None = None, draw: int = 0, model: str | None = None
    ) -> Drawing:
        manifest, settings = self.manifest, self.manifest.settings
        if not manifest.epochs:
            raise FoolprintError(
                "This run has not finished its first epoch, so it has no generator. Resume it."
            )
        if not 1 <= (epoch := manifest.epochs if epoch is None else epoch) <= manifest.epochs:
            raise FoolprintError(f"This run has epochs 1 to {manifest.epochs}, not {epoch}.")
        noise, made_for = settings.noise if noise is None else noise, manifest.classifier
        return Drawing(
            self.generator_path(epoch), epoch, settings, made_for, model or made_for.name, noise, draw
        )


Run: TypeAlias = LutaRun | GeneratorRun
