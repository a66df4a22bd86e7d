"""Writing a file so that it appears whole or not at all."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from clusterdeck.compute.problem import Problem


def write_whole(path: Path, write: Callable[[Path], object]) -> None:
    """`write` gets a path of the same name in a hidden folder. A kill or a power cut leaves the earlier file."""
    try:
        with tempfile.TemporaryDirectory(prefix=".clusterdeck-", dir=path.parent) as folder:
            write(new := Path(folder, path.name))
            with new.open("r+b") as file:
                os.fsync(file.fileno())
            os.replace(new, path)
    except OSError as error:
        raise Problem(
            f"Cannot write {path}: {error.strerror}.", "Close it elsewhere, or choose another."
        ) from error
