"""Failures that are told to the user in a sentence, without a traceback."""

# As torch, ONNX Runtime and OpenCV put it. None of them raises MemoryError on a CPU.
_NO_MEMORY = ("out of memory", "allocate memory", "bad_alloc", "Insufficient memory")


class FoolprintError(Exception):
    """The message names the cause and, where there is one, the remedy."""


def explain(error: BaseException) -> str | None:
    """The sentence for a failure that a user can act on; None for a fault in the program."""
    if isinstance(error, FoolprintError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else str(error)
    if str(error).startswith("Symlink loop"):  # pathlib's is a RuntimeError
        return f"{error}."
    if isinstance(error, MemoryError) or any(words in str(error) for words in _NO_MEMORY):
        return "Out of memory. Close other programs, or choose a smaller classifier."
    return None
