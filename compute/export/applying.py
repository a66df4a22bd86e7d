"""New rows with the clusters of a labeller: as a frame, a labels file, and the JSON of `clusterdeck apply`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.compute.data import sources
from clusterdeck.compute.data.orders import rollup
from clusterdeck.compute.data.table import Table
from clusterdeck.compute.export import excel, labels, tables
from clusterdeck.compute.export.destinations import check_destination, write_whole
from clusterdeck.compute.saved.labelling.labeller import Labelled, Labeller

WRITERS = {".csv": tables.write_csv, ".parquet": tables.write_parquet, excel.EXTENSION: excel.write_table}


@dataclass(frozen=True)
class Applied:
    """A file that a labeller has labelled."""

    labeller: Labeller
    source: sources.Source
    table: Table  # rolled up, if the old one was
    found: Labelled

    @classmethod
    def of(cls, labeller: Labeller, file: sources.File, extension: str = "") -> "Applied":
        """`extension` is of the file that will be written, if any."""
        source, table = labeller.intake.read(file)
        if extension == excel.EXTENSION:
            excel.check(source, table)
        return cls(labeller, source, table, labeller.label(table))

    @property
    def sizes(self) -> np.ndarray:
        """Of each cluster, with its unusual rows, and then of noise."""
        return np.roll(np.bincount(self.found.labels + 1, minlength=len(self.labeller.sizes)), -1)

    def columns(self) -> pd.DataFrame:
        """`cluster`, `cluster_name`, `confidence` and `status`, for every row."""
        found = self.found
        names = pd.array([*self.labeller.names, "Noise"], "str")
        statuses = pd.array(["clustered", "noise", "unusual"], "str")
        added = {
            "cluster": pd.array(found.labels, "Int32"),
            "cluster_name": names[found.labels],
            "confidence": found.confidence,
            "status": statuses[np.where(found.unusual, 2, found.labels < 0)],
        }
        return labels.on_all_rows(pd.DataFrame(added, found.rows), len(self.table.frame), found.left_out)

    def cells(self) -> pd.DataFrame:
        """The new rows as they were written, or as they were rolled up."""
        return (
            rollup.as_cells(self.table)
            if isinstance(self.table, rollup.RolledUp)
            else sources.cells(self.source)
        )

    def write(self, path: Path) -> None:
        """The labels file, in the format that its extension names."""
        frame, extension = labels.beside(self.cells(), self.columns()), path.suffix.lower()
        WRITERS[extension](frame if extension == ".csv" else labels.with_numbers(frame, self.table), path)

    def summary(self) -> dict[str, Any]:
        *sizes, noise = self.sizes.tolist()
        return {
            "rows": len(self.table.frame),
            "used": len(self.found.rows),
            "sizes": sizes,
            "noise": noise,
            "unusual": int(self.found.unusual.sum()),
            "notes": self.found.notes,
        }


def apply(
    labeller: Labeller, path: sources.File, out: Path | None = None, deck: Path | None = None
) -> dict[str, Any]:
    """Label a file's rows, and return what the command prints. `deck` is the labeller's file, which `out` cannot be."""
    if out:
        check_destination(out, WRITERS, [path, deck])
    applied = Applied.of(labeller, path, out.suffix.lower() if out else "")
    if out:
        write_whole(out, applied.write)
    return applied.summary()
