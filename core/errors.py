"""Failures that are told to the user in a sentence, without a traceback."""


class FoolprintError(Exception):
    """The message names the cause and, where there is one, the remedy."""


def explain(error: BaseException) -> str | None:
    """The sentence for a failure that a user can act on; None for a fault in the program."""
    if isinstance(error, FoolprintError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else str(error)
    # torch's CPU allocator raises a plain RuntimeError.
    if isinstance(error, MemoryError) or any(s in str(error) for s in ("out of memory", "allocate memory")):
        return "Out of memory. Close other programs, or choose a smaller classifier."
    return None
