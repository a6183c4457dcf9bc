"""The threads that run networks on the CPU, one core each."""

import ctypes
import platform
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Barrier

import torch

_M_TOP_PAD, _M_MMAP_THRESHOLD = -2, -3  # From glibc's malloc.h.


@cache
def single_core_workers(count: int) -> ThreadPoolExecutor:
    """Threads on each of which torch uses one core. All engines share them."""
    all_started = Barrier(count)

    def confine(_: int) -> None:
        torch.get_num_threads()  # A thread's first call adopts the default, which would undo the next line.
        torch.set_num_threads(1)
        torch.set_flush_denormal(True)  # A saturated softmax yields numbers that are slow to multiply.
        all_started.wait()

    keep_freed_memory()
    default = torch.get_num_threads()
    workers = ThreadPoolExecutor(count, thread_name_prefix="gradients")
    list(workers.map(confine, range(count)))
    torch.set_num_threads(default)  # The workers also changed the default for threads yet to start.
    return workers


def keep_freed_memory() -> None:
    """Stops glibc from returning the activations' pages after every pass, only to fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)  # The largest that it accepts.
        libc.mallopt(_M_TOP_PAD, 64 << 20)  # The size of a thread's heap, which is then never released.
