"""Locks and scratch folders. Each lasts for one piece of work; `tidy` removes those of a killed process."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from clusterdeck.compute.engine import config


@contextmanager
def lock(name: str, wait: bool = True) -> Iterator[None]:
    """Raises OSError if it cannot be had. The system frees it if its holder is killed."""
    path = config.folder("locks") / name
    with FileLock(path, blocking=wait):
        try:
            yield
        finally:
            with suppress(OSError):  # Windows refuses, and there filelock removes it
                path.unlink()


@contextmanager
def turn(name: str) -> Iterator[None]:
    """Wait for anyone who is doing the same work. On a full disk there is no lock, and both do it."""
    with ExitStack() as stack:
        with suppress(OSError):
            stack.enter_context(lock(name))
        yield


@contextmanager
def folder(tag: str) -> Iterator[Path]:
    """An empty folder for one source's rows. Unlike one of the system's, `forget` can find it."""
    path = config.folder("scratch") / (secrets.token_hex(8) + tag)
    with lock(path.name):
        path.mkdir()
        try:
            yield path
        finally:
            shutil.rmtree(path, ignore_errors=True)


def forget(tag: str) -> None:
    """Delete one source's folders, in use or not. Raises OSError if one stays."""
    for path in config.folder("scratch").glob(f"*{tag}*"):
        shutil.rmtree(path, ignore_errors=True)
        if path.exists():  # its user wrote again just now, or Windows keeps an open file
            with suppress(FileNotFoundError):
                shutil.rmtree(path)


def tidy() -> None:
    """Delete the folders and lock files that nobody holds."""
    for name in {*os.listdir(config.folder("scratch")), *os.listdir(config.folder("locks"))}:
        if re.fullmatch("[0-9a-f]{32,}", name):
            with suppress(OSError), lock(name, wait=False):
                shutil.rmtree(config.folder("scratch") / name)
