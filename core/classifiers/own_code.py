"""A classifier that the user's own Python function builds: `file.py:function`.

Runs, studies and preferences record such a name too. None of them may start code, so a function runs only
after `permit`, which is called where the user types or picks it.
"""

import runpy
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from core.classifiers.preprocessing import Preprocessing
from core.errors import FoolprintError

if TYPE_CHECKING:
    from torch import nn

permitted: set[str] = set()


@dataclass(frozen=True)
class Built:
    module: "nn.Module"
    labels: tuple[str, ...]
    preprocessing: Preprocessing


def is_function(name: str) -> bool:
    file, _, function = name.rpartition(":")
    return file.endswith(".py") and function.isidentifier()


def permit(name: str) -> str:
    """Takes any classifier's name as the user gave it. A function's comes back with its full path."""
    if is_function(name):
        file, _, function = name.rpartition(":")
        permitted.add(name := f"{Path(file).resolve()}:{function}")
    return name


def build(name: str) -> Built:
    """The module is shared between calls, so copy it before changing it."""
    if name not in permitted:
        raise FoolprintError(
            f"This classifier is Python code, which runs only when you name it yourself. If you trust it, "
            f"choose it on the Classifiers page, or add --model {name}"
        )
    file, _, function = name.rpartition(":")
    with redirect_stdout(sys.stderr):  # whatever it prints is not part of a command's JSON
        return _run(Path(file), function, Path(file).stat().st_mtime_ns)


@lru_cache(maxsize=1)
def _run(file: Path, function: str, _modified: int) -> Built:
    import msgspec
    import torch

    sys.path.append(str(file.parent))  # last, so that it hides no module of Foolprint's
    try:
        defined = runpy.run_path(str(file))
        if not callable(defined.get(function)):
            raise FoolprintError(f"{file} has no function {function}.")
        returned: Any = defined[function]()
        match returned:
            case (torch.nn.Module() as module, [*labels], Mapping() as stated):
                lone = {
                    key: [stated[key]] for key in ("mean", "std") if isinstance(stated.get(key), int | float)
                }
                preprocessing = msgspec.convert({**stated, **lone}, Preprocessing)
            case _:
                raise FoolprintError(f"{function} must return a torch module, its labels and a dictionary.")
        module = module.cpu().eval().requires_grad_(False)
        shape = tuple(module(torch.zeros(2, 3, preprocessing.size, preprocessing.size)).shape)
    except FoolprintError:
        raise
    except (Exception, SystemExit) as error:
        cause = " ".join(str(error).split())
        raise FoolprintError(f"{file.name}:{function} failed with {type(error).__name__}: {cause}") from error
    if shape != (2, len(labels)) or len(labels) < 2:
        raise FoolprintError(
            f"{function} gives {len(labels)} labels, but its module answers two pictures with shape {shape}."
        )
    return Built(module, tuple(map(str, labels)), preprocessing)
