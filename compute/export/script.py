"""A Python script that repeats a clustering from the original file with the stock libraries alone."""

import inspect
from pathlib import Path

import numpy as np
import pandas as pd

from clusterdeck.compute.analysis import subsets
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.data import sources
from clusterdeck.compute.data.builtin import BUILTINS
from clusterdeck.compute.data.reading import format_of, numbers
from clusterdeck.compute.data.reading.delimited import SEPARATORS
from clusterdeck.compute.evaluate.profiles import number_features
from clusterdeck.compute.features import preparation
from clusterdeck.compute.spaces.embedding import umap_epochs
from clusterdeck.compute.spaces.pca import WIDE_COMPONENTS, pca_solver

SCALERS = {"standard": "StandardScaler", "robust": "RobustScaler", "minmax": "MinMaxScaler"}

ENDING = """
# Number the clusters by falling size. Noise is -1, and a row that was left out stays empty.
labels = pd.Series(labels, rows.index)
sizes = labels[labels >= 0].value_counts(sort=False).sort_values(ascending=False, kind="stable")
labels = labels.map({old: new for new, old in enumerate(sizes.index)}).fillna(-1).astype("Int64")
table["cluster"] = labels
"""


def script(analysis: Analysis) -> str:
    """Users' text enters only through repr(), and never into a comment."""
    method = analysis.method
    fit = method.script(analysis.space, analysis.resolved | {"seed": analysis["seed"]})
    body = "\n".join(
        [*_read(analysis), "", *_prepare(analysis), *_space(analysis), "", inspect.cleandoc(fit), ENDING]
    )
    if analysis.names:
        names = {c: analysis.name_of(c) for c in range(-1, analysis.fit.clusters)}
        body += f'table["cluster_name"] = labels.map({names!r})\n'
    body += 'print(table["cluster"].value_counts(dropna=False).to_string())\n'
    lines = ["import numpy as np", "import pandas as pd", *body.splitlines()]
    imports = sorted(
        {line for line in lines if line.startswith(("import ", "from "))},
        key=lambda line: (line[0] == "f", line),
    )
    rest = "\n".join(line for line in lines if line not in imports)
    heading = f'"""Repeats a Clusterdeck clustering ({method.title}). The result is in table["cluster"]."""'
    return "\n\n".join([heading, "\n".join(imports), rest.strip()]) + "\n"


def _read(analysis: Analysis) -> list[str]:
    source, read = analysis.source, analysis.table
    if not source.path:
        make = BUILTINS[source.content].make
        return ["", inspect.getsource(make), "", f"table = {make.__name__}()"]
    how, (rows, width), kind = read.how, read.frame.shape, format_of(source.path, source.title)
    lines = [f"FILE = {str(analysis.file.resolve()) if analysis.file else Path(source.title).name!r}", ""]
    grid = f'header=None, skiprows={how.skip}, keep_default_na=False, na_values=[""]'
    if kind == "parquet":
        lines.append("table = pd.read_parquet(FILE).reset_index()")
    elif kind == "npy":
        lines.append("table = pd.DataFrame(np.load(FILE))")
    elif kind == "workbook":
        lines.append(
            f"table = pd.read_excel(FILE, {how.sheet!r}, {grid}, engine='calamine')  # pip install python-calamine"
        )
    else:
        separator = r"\s+" if how.separator == "space" else SEPARATORS[how.separator or "comma"]
        with source.path.open("rb") as file:
            packed = ", compression='gzip'" * (file.read(2) == b"\x1f\x8b")
        lines.append(
            f"layout = dict(sep={separator!r}, encoding={how.encoding!r}, skipinitialspace=True{packed})"
        )
        lines.append("# With usecols, a footnote may have more cells than the table.")
        lines.append(f"table = pd.read_csv(FILE, {grid}, dtype=str, usecols=lambda _: True, **layout)")
    if how.header is not None:
        lines.append('table = table.dropna(how="all").dropna(how="all", axis=1)')
    if read.units:
        lines.append("table = table.drop(table.index[1])  # a row of units")
    if how.transpose:
        lines.append(f"table = table.T{'.reset_index()' * (kind == 'parquet')}.iloc[-{rows}:]")
    elif how.header is not None:
        lines.append(f"table = table.iloc[{int(how.header)}:{how.header + rows}]  # the rows of data")
    columns = f"-{width}:" if kind == "parquet" else f":{width}"
    return [
        *lines,
        f"table = table.iloc[:, {columns}].reset_index(drop=True)",
        f"table.columns = {_header(analysis)}",
    ]


def _header(analysis: Analysis) -> str:
    """Of a wide table's columns, only those that the script needs by name get one."""
    names, roles = list(analysis.table.columns), analysis.roles
    if len(names) <= 60:
        return repr(names)
    needed = {
        roles.text,
        *roles.log,
        *dict(roles.missing),
        *set(roles.features) - set(number_features(analysis.preparation)),
    }
    return f"[{ {i: name for i, name in enumerate(names) if name in needed}!r}.get(i, i) for i in range({len(names)})]"


def _chosen(analysis: Analysis, names: list[str]) -> str:
    if len(analysis.table.columns) <= 60:
        return f"table[{names!r}]"
    positions = analysis.table.frame.columns.get_indexer(names)
    runs = np.split(positions, np.flatnonzero(np.diff(positions) != 1) + 1)
    return f"table.iloc[:, np.r_[{', '.join(f'{run[0]}:{run[-1] + 1}' for run in runs)}]]"


def _numbers(analysis: Analysis, names: list[str]) -> list[str]:
    lines = [f"rows = {_chosen(analysis, names)}" if names else "rows = table[[]]"]
    plain = sources.cells(analysis.source)[names].apply(pd.to_numeric, errors="coerce").astype(float)
    if names and not np.allclose(
        plain.replace([np.inf, -np.inf], np.nan), analysis.table.frame[names], equal_nan=True
    ):
        comma = analysis.table.how.decimal == "comma"
        steps = (
            dict(numbers.BARE)
            | {f"[{'.' if comma else ','}'’{numbers.SPACES}]": ""}
            | ({",": "."} if comma else {})
        )
        lines += [
            "# Amounts as people write them, such as $1,200 or 12%.",
            f"for written, plain in {list(steps.items())!r}:",
            "    rows = rows.replace(written, plain, regex=True)",
        ]
    if analysis.source.path and names:
        lines.append(
            'rows = rows.apply(pd.to_numeric, errors="coerce").astype(float).replace([np.inf, -np.inf], np.nan)'
        )
    return lines


def _prepare(analysis: Analysis) -> list[str]:
    prep, data = analysis.preparation, analysis.prepared
    numeric = number_features(prep)
    others = [name for name in prep.features if analysis.table.columns[name].kind != "number"]
    lines = _numbers(analysis, numeric)
    lines += [
        f"rows[{name!r}] = rows[{name!r}].replace({code!r}, np.nan)"
        for name, code in prep.missing
        if name in numeric
    ]
    if others:
        lines.append(f"categories = table[{others!r}].astype('str').apply(lambda cells: cells.str.strip())")
        lines.append(f"categories = categories.replace({list(numbers.GAPS)!r}, np.nan)")
    if prep.part:
        packed = subsets.pack(prep.part.get()).removeprefix("rows.")
        lines += [
            "import base64",
            "import zlib",
            "# The explored part, one bit for each row.",
            f"part = zlib.decompress(base64.urlsafe_b64decode('{packed}=='))",
            "rows = rows.iloc[np.flatnonzero(np.unpackbits(np.frombuffer(part, np.uint8)))]",
        ]
    if preparation.MOSTLY_MISSING in data.left_out:
        everything = "rows.join(categories)" if others else "rows"
        lines.append(
            f"rows = rows[{everything}.isna().mean(axis=1) <= 0.5]  # leave out rows that are mostly gaps"
        )
    if preparation.UNSAMPLED in data.left_out:
        lines.append(
            f"random = np.random.default_rng({prep.seed})\n"
            f"rows = rows.iloc[np.sort(random.choice(len(rows), {prep.sample}, replace=False))]"
        )
    blocks = []
    if prep.text:
        blocks.append("words")
        lines += [
            "from sklearn.feature_extraction.text import TfidfVectorizer",
            f"texts = table[{prep.text!r}][rows.index].fillna('')",
            "words = TfidfVectorizer(min_df=2, sublinear_tf=True).fit_transform(texts)",
            "from sklearn.decomposition import TruncatedSVD",
            "from sklearn.preprocessing import normalize",
            f"svd = TruncatedSVD({preparation.TEXT_DIMS}, random_state={prep.seed})",
            "words = normalize(svd.fit_transform(words)) if min(words.shape) > svd.n_components else words.toarray()",
            "rows, words = rows[words.any(axis=1)], words[words.any(axis=1)]",
        ]
    if numeric:
        blocks.append("numbers")
        lines.append("numbers = rows.fillna(rows.median()).fillna(0)")
        if logged := [name for name in prep.log if name in numeric]:
            lines += [
                "",
                "",
                inspect.getsource(preparation.log_like),
                "",
                f"numbers[{logged!r}] = numbers[{logged!r}].apply(log_like)",
            ]
        if scaler := SCALERS.get(prep.scale):
            lines += [
                f"from sklearn.preprocessing import {scaler}",
                f"scaler = {scaler}().fit(numbers.to_numpy())",
            ]
            if prep.scale == "robust":
                lines.append("spread = numbers.quantile(0.75) - numbers.quantile(0.25)")
                lines.append(
                    "scaler.scale_ = spread.mask(spread == 0, numbers.std(ddof=0)).replace(0, 1).to_numpy()"
                )
            lines.append("numbers = scaler.transform(numbers.to_numpy())")
    if others:
        blocks.append("*encoded")
        weight = "2" if prep.scale == "minmax" else "one.var(ddof=0).sum() or 1"
        lines.append(
            "categories = categories.loc[rows.index].astype('str').fillna('(missing)')\n"
            "encoded = [pd.get_dummies(categories[name], dtype=float) for name in categories]"
        )
        lines.append(f"encoded = [one / np.sqrt({weight}) for one in encoded]  # each weighs as one column")
    lines.append(
        f"X = np.hstack([{', '.join(blocks)}])" if blocks != ["numbers"] else "X = np.asarray(numbers)"
    )
    if prep.cosine:
        return [*lines, "rows, X = rows[X.any(axis=1)], X[X.any(axis=1)]  # a row of zeros has no direction"]
    flat = set(numeric) - set(data.dims)
    return (
        [*lines, "X = X[:, np.ptp(X, axis=0) > 0]  # without constant columns"] if flat or others else lines
    )


def _space(analysis: Analysis) -> list[str]:
    kind, shape, lines = analysis.space_kind, analysis.prepared.x.shape, []
    if kind == "pca" or (kind == "umap" and analysis.wide):
        kept = analysis.components if kind == "pca" else WIDE_COMPONENTS
        model = f"PCA({min(max(kept, WIDE_COMPONENTS), *shape)}, svd_solver={pca_solver(*shape)!r}, random_state=0)"
        lines += [
            "from sklearn.decomposition import PCA",
            f"X = {model}.fit_transform(X - X.mean(axis=0))[:, :{kept}]",
        ]
    if kind == "umap":
        settings = f"{analysis['umap.n_neighbors']}, {analysis.map_dims}, {analysis.metric!r}"
        settings += f", min_dist={analysis['umap.min_dist']}, init='pca', n_epochs={umap_epochs(shape[0])}"
        lines += [
            "from umap import UMAP",
            "# UMAP magnifies rounding, so this embedding and its clusters will be alike, not identical.",
            f"X = UMAP({settings}, random_state={analysis['seed']}, compatibility_layout=False).fit_transform(X)",
        ]
    return lines
