"""A file that the user names: whether it can be written there, and writing it whole or not at all."""

import os
import tempfile
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from clusterdeck.compute.problem import Problem


def check_destination(path: Path, extensions: Collection[str], inputs: Iterable[object]) -> None:
    """Refuse before the work what could not be written after it. Those `inputs` that are paths must survive."""
    if path.exists() and any(isinstance(one, Path) and one.exists() and path.samefile(one) for one in inputs):
        raise Problem(f"{path} is being read, and would be overwritten.", "Choose another name.")
    if path.suffix.lower() not in extensions:
        raise Problem(f"Cannot write “{path.name}”.", f"End its name in one of {', '.join(extensions)}.")
    if not path.parent.is_dir():
        raise Problem(f"There is no folder {path.parent}.", "Make it first.")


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
