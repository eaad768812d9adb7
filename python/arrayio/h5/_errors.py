"""The classes and words by which programs for h5py tell errors apart."""

# What our messages say, and what libhdf5's do.
_REASONS = {"it has no signature": "file signature not found", "the file is locked": "unable to lock file"}


class StaleReferenceError(OSError, KeyError):
    """No object is where a reference points. It has been removed, or the file is damaged."""


def reword_opening(error: OSError, mode: str) -> None:
    """Puts h5py's words in front of the message for a file that could not be opened."""
    own = error.strerror or str(error)
    reasons = [theirs for ours, theirs in _REASONS.items() if ours in own]
    verb = "create" if mode in ("w", "x") else "open"
    message = f"Unable to synchronously {verb} file ({': '.join([*reasons, own])})"
    if error.errno is None:
        error.args = (message,)
    else:
        error.args = error.errno, message
        error.strerror = message
