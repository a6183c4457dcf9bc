"""Fetching a timm classifier's folder from the Hugging Face hub, once."""

import io
import re
import threading
import time
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from core.errors import FoolprintError
from core.files import cache_folder
from core.jobs import Job, Progress

CONFIG, WEIGHTS = "config.json", "model.safetensors"
PREFIX = "hf-hub:"
# Some networks accept a connection and then say nothing. A download under way may report in bursts.
SECONDS_TO_ANSWER, SECONDS_TO_STALL = 15, 120


def classifier_names() -> list[str]:
    import timm

    return timm.list_pretrained()


def fetch(name: str) -> Job[Path]:
    """The cached folder of the classifier. The network is used only if a file is missing."""
    repository = _repository(name)
    # Waiting on the hub client's own lock would look like a network that does not answer.
    lock = FileLock(cache_folder() / "locks" / f"{repository.replace('/', '-')}.lock", thread_local=False)
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.1)
        except Timeout:
            yield Progress(f"Waiting for the download of {name}")
    try:
        return (yield from _fetch_missing(name, repository))
    finally:
        lock.release()


def _fetch_missing(name: str, repository: str) -> Job[Path]:
    from huggingface_hub import errors, try_to_load_from_cache

    for filename in (CONFIG, WEIGHTS):
        path = try_to_load_from_cache(repository, filename)
        if isinstance(path, str):
            continue
        try:
            path = yield from _download(repository, filename, f"Downloading {name}")
        except errors.RemoteEntryNotFoundError as error:
            raise FoolprintError(f"{name} has no {filename}, and no other format is safe to load.") from error
        except Exception as error:  # the hub client lets its HTTP library's errors through
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            raise FoolprintError(
                f"Cannot download {name} from huggingface.co ({cause}). Its weights are needed once: with a "
                f"network, press Fetch for a talk in the window, or run: foolprint fetch {name}"
            ) from error
    return Path(str(path)).parent


def is_fetched(name: str) -> bool:
    """Quick, as it does without timm, but only for a name with its tag: resnet50.tv_in1k, not resnet50."""
    from huggingface_hub import try_to_load_from_cache

    return all(isinstance(try_to_load_from_cache(f"timm/{name}", file), str) for file in (CONFIG, WEIGHTS))


def _repository(name: str) -> str:
    import difflib

    if name.startswith(PREFIX):
        if not re.fullmatch(r"[\w.-]+/[\w.-]+", repository := name.removeprefix(PREFIX)):
            raise FoolprintError(f'Write a classifier on the hub as {PREFIX}OWNER/NAME, not "{name}".')
        return repository
    import timm

    try:
        config = timm.get_pretrained_cfg(name, allow_unregistered=False) if timm.is_model(name) else None
    except RuntimeError:  # a known architecture with an unknown tag
        config = None
    if config is None or not config.hf_hub_id:
        near = difflib.get_close_matches(name, classifier_names(), n=3)
        hint = f" Did you mean {' or '.join(near)}?" if near else ""
        raise FoolprintError(f'"{name}" is neither a pretrained timm classifier nor a model folder.{hint}')
    return str(config.hf_hub_id)


def _download(repository: str, filename: str, stage: str) -> Job[str]:
    from huggingface_hub import hf_hub_download
    from tqdm import tqdm

    bars: list[Any] = []
    abandoned = threading.Event()
    outcome: Future[str] = Future()

    class SilentBar(tqdm):
        def __init__(self, *_: Any, total: int | None = None, initial: int = 0, **__: Any) -> None:
            super().__init__(total=total, initial=initial, file=io.StringIO(), disable=False)
            bars.append(self)

        def update(self, n: float | None = 1) -> None:
            if abandoned.is_set():
                raise InterruptedError
            super().update(n)

    def download() -> None:
        try:
            outcome.set_result(hf_hub_download(repository, filename, tqdm_class=SilentBar))
        except Exception as error:
            outcome.set_exception(error)

    # A daemon thread, so that a hanging connection cannot hold up Stop or exit.
    threading.Thread(target=download, daemon=True).start()
    try:
        last, advanced = Progress(stage), time.monotonic()
        while not wait([outcome], timeout=0.1).done:
            progress = Progress(stage, bars[0].n, bars[0].total or 0) if bars else Progress(stage)
            if progress != last:
                last, advanced = progress, time.monotonic()
            elif time.monotonic() - advanced > (SECONDS_TO_STALL if bars else SECONDS_TO_ANSWER):
                raise TimeoutError("it does not answer")
            yield progress
    finally:
        abandoned.set()
    return outcome.result()
