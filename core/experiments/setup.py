"""What a user tells an experiment. Each experiment reads only some of it."""

from dataclasses import dataclass
from pathlib import Path

from core.classifiers.description import title_of
from core.errors import FoolprintError
from core.images.samples import existing, resolve
from core.luta.settings import Effort, Norm, Recipe
from core.runs.manifest import Inputs

MAX_REPEATS = 100


@dataclass(frozen=True)
class Pair:
    source: str  # a class of the dataset, or the path of a folder or photo
    target: str

    @classmethod
    def parse(cls, text: str) -> "Pair":
        source, _, target = (part.strip() for part in text.rpartition("="))
        if not (source and target):
            raise FoolprintError(f'Write a pair as SOURCE=TARGET, such as lion=orangutan, not "{text}".')
        return cls(source, target)

    @property
    def has_own_photos(self) -> bool:
        return Path(self.source).is_absolute()

    def __str__(self) -> str:
        return f"{self.source} = {self.target}"


@dataclass(frozen=True, kw_only=True)
class Setup:
    models: tuple[str, ...] = ()
    data: tuple[str, ...] = ()  # datasets of class folders
    others: tuple[str, ...] = ()  # by default, the other classes of `data`
    pairs: tuple[Pair, ...] = ()
    classes: tuple[str, ...] = ()
    runs: tuple[str, ...] = ()
    recipe: Recipe = Recipe.FAST
    effort: Effort = Effort.STANDARD
    norms: tuple[Norm, ...] = (Norm.LINF,)
    strengths: tuple[float, ...] = ()  # l-inf values; an l2 bound is scaled alike from its default
    repeats: int = 1
    seed: int = 0  # of the first repeat
    iterations: int | None = None
    batch: int | None = None
    samples: int | None = None  # training photos of each source

    def __post_init__(self) -> None:
        if not 1 <= self.repeats <= MAX_REPEATS:
            raise FoolprintError(f"Repeats must be 1 to {MAX_REPEATS}, not {self.repeats}.")
        for name in ("iterations", "batch", "samples"):
            if (value := getattr(self, name)) is not None and value < 1:
                raise FoolprintError(f"The {name} must be 1 or more, not {value}.")

    @property
    def seeds(self) -> range:
        return range(self.seed, self.seed + self.repeats)

    def title(self, model: str) -> str:
        """Two model folders may have one name."""
        return model if list(map(title_of, self.models)).count(title_of(model)) > 1 else title_of(model)

    def inputs(self, pair: Pair) -> Inputs:
        others = self.others or self.data
        return (
            Inputs((pair.source,), others) if pair.has_own_photos else Inputs(self.data, others, pair.source)
        )


def located(source: str, *, has_dataset: bool) -> str:
    """A source's full path, unless it names a class. With a dataset, a path must look like one: ./lion."""
    path = resolve(source)
    is_path = not has_dataset or Path(source).name != source or path != Path(source)
    return existing(source) if path.is_absolute() or (is_path and path.exists()) else source
