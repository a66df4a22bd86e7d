"""The app on one table, as the user's own process sees it. host.py is the other end."""

import atexit
import os
import pickle
import subprocess
import sys
import threading
import webbrowser
from contextlib import suppress
from dataclasses import replace
from html import escape
from typing import Any

import pandas as pd

from clusterdeck.components.notebook.host import Shown
from clusterdeck.components.notebook.result import Result, row_index
from clusterdeck.compute.analysis import subsets
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.edits import Edits, with_edits
from clusterdeck.compute.analysis.settings import Settings
from clusterdeck.compute.data import sources
from clusterdeck.compute.data.sources import InMemory
from clusterdeck.compute.engine import packing
from clusterdeck.compute.engine.config import ROOT
from clusterdeck.compute.engine.memory import MISSING, MemoryCache
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.saved.kept import Kept
from clusterdeck.compute.settings.query import Query


class _Host:
    """A process of its own, so that the user's script is never imported again and their settings never change."""

    def __init__(self, port: int):
        # Out of the terminal's group, so that interrupting a cell leaves it running. It ends when its input does.
        apart: dict[str, Any] = {"start_new_session": True}
        if sys.platform == "win32":
            apart = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
        command = [sys.executable, "-P", str(ROOT / "app.py"), "--host-for-show", str(port)]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **apart)
        self._lock, self._parent = threading.Lock(), os.getpid()
        atexit.register(self.close)  # and no sooner: a notebook goes on showing an app that no variable holds

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def ask(self, *request: Any) -> Any:
        """Its answer, or None once it has ended."""
        to, back = self._process.stdin, self._process.stdout
        assert to and back
        with self._lock, suppress(EOFError, OSError, ValueError, pickle.UnpicklingError):
            try:
                pickle.dump(request, to, pickle.HIGHEST_PROTOCOL)
                to.flush()
                return pickle.load(back)
            except KeyboardInterrupt:
                to.close()  # half an answer would be taken for the next
                raise
        return None

    def result(self, key: str) -> Any:
        return packing.unpack(bytearray(blob)).value if (blob := self.ask("result", key)) else MISSING

    def wait(self) -> None:
        self._process.wait()

    def close(self) -> None:
        if os.getpid() == self._parent:  # a forked child must leave it alone
            self.ask("close")
            with suppress(OSError):
                self._process.__exit__(None, None, None)  # closes the pipes, and waits


def _work(analysis: Analysis) -> tuple[Query, dict[str, bytes]]:
    """The settings with their edits by id, and the work that they name, which the host's home lacks."""
    files = {}

    def by_id(value: str) -> str:
        edits = Edits.named(analysis.data.source, value)
        files[Edits.name_of(edits.id)] = edits.contents
        return edits.id

    if kept := Kept.of(analysis):
        files[Kept.name_of(kept.id)] = kept.contents
    return with_edits(analysis.settings.query, by_id), files


class Viewer:
    """What `show` returns. `result` and `selection` follow the browser, and keep their last state after `close`."""

    def __init__(self, analysis: Analysis, frame: pd.DataFrame | None, port: int = 0):
        source, self._encoder = analysis.data.source, analysis.settings.own_encoder
        name, contents = source.title if source.file else source.content, sources.as_file(source)
        by_id, files = _work(analysis)
        self._host, self._frame, self._file = _Host(port), frame, source.file
        opened = self._host.ask("open", name, contents, self._encoder, files)
        if not isinstance(opened, tuple):
            self._host.close()
            raise opened or Problem("The app could not start.", "Its error stream has the details.")
        port, id, digest = opened
        if isinstance(self._file, InMemory):  # under the host's keys, so that nothing is computed twice
            self._file = replace(self._file, digest=digest, cache=MemoryCache(self._host.result))
        self._data = id or analysis.settings.data
        query = analysis.settings.query.changed({"data": self._data})
        self._shown, self._result = Shown(str(query), b""), dict[str, Result]()
        self.url = by_id.changed({"data": self._data}).at(f"http://127.0.0.1:{port}/")

    def _analysis(self) -> Analysis:
        self._shown = self._host.ask("shown") or self._shown
        # The page ignores bad settings too.
        settings, _ = Settings.sifted(Query.parse(self._shown.search), self._file)
        if settings.data != self._data:
            raise Problem("The browser shows other data now.", "Go back there to the table that was given.")
        return Analysis(replace(settings, own_encoder=self._encoder))

    @property
    def result(self) -> Result:
        """The clustering that the browser shows, with its names and edits."""
        analysis = self._analysis()
        if self._shown.search not in self._result:
            self._result = {self._shown.search: Result(analysis, self._frame)}
        return self._result[self._shown.search]

    @property
    def selection(self) -> pd.Index:
        """The index labels of the rows that are lassoed, or under the clicked branch."""
        index = row_index(self._analysis().data.table, self._frame)
        return index[subsets.from_bits(self._shown.selection, len(index))]

    def display(self, height: int = 760) -> None:
        """In the notebook's output if this is one, and else in a browser."""
        shell = "IPython" in sys.modules and sys.modules["IPython"].get_ipython()
        if hasattr(shell, "kernel"):
            from IPython.display import display

            frame = f'<iframe src="{escape(self.url)}" title="Clusterdeck" width="100%" height="{height:d}"'
            display({"text/html": f'{frame} style="border: 0"></iframe>'}, raw=True)
        elif not webbrowser.open(self.url):
            print(f"Clusterdeck is at {self.url}", file=sys.stderr)

    def wait(self) -> None:
        """Keep a script, and so the app, running until Ctrl-C."""
        print(f"Clusterdeck is at {self.url} (Ctrl-C goes on)", file=sys.stderr)
        with suppress(KeyboardInterrupt):
            self._host.wait()

    def close(self) -> None:
        """Stop the app, and delete its copy of the data."""
        self._shown = self._host.ask("shown") or self._shown
        self._host.close()

    def __enter__(self) -> "Viewer":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Viewer at {self.url}>" if self._host.running else "<Viewer, closed>"
