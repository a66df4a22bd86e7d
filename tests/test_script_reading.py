"""The exported script gives the app's labels, also for files that are awkward to read."""

import io

import numpy as np
import pandas as pd
import pytest
from helpers import assert_the_script_agrees


def workbook(**columns):
    pd.DataFrame(columns).to_excel(out := io.BytesIO(), index=False, engine="xlsxwriter")
    return out.getvalue()


NOISE = np.random.default_rng(0).normal(size=(60, 2)) + np.arange(60)[:, None] % 3 * 4
WORDS = ["NA", "late parcel again", "kind staff again", "parcel lost", "staff rude", "7"]
AWKWARD = {
    "NA among words": ("say,n\n" + "".join(f"{WORDS[i % 6]},{i}\n" for i in range(60)), {"text": "say"}),
    "a number among words": (
        workbook(say=[WORDS[i % 6] if i % 6 < 5 else 7 for i in range(60)]),
        {"text": "say"},
    ),
    "short header": ("a,b\n" + "".join(f"r{i},{a},{b}\n" for i, (a, b) in enumerate(NOISE)), {}),
    "trailing comma": ("a,b\n" + "".join(f"{a},{b},\n" for a, b in NOISE), {}),
    "stray spaces": (
        "a,kind\n" + "".join(f"{a},{' ' * (i % 2)}{'xyz'[i % 3]}\n" for i, (a, _) in enumerate(NOISE)),
        {"include": "kind"},
    ),
    "loose quotes": (
        "a\tb\tsize\n" + "".join(f'{a}\t{b}\t"{i % 4} in\n' for i, (a, b) in enumerate(NOISE)),
        {},
    ),
    "mixed decimals": (
        "a;b\n"
        + "".join(f"{a:.2f};{b:.2f}\n".replace(".", ",", 2 * (i != 7)) for i, (a, b) in enumerate(NOISE)),
        {},
    ),
}


@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.parametrize("method", ["kmeans", "hdbscan"])
def test_the_script_gives_the_labels_of_the_app(tmp_path, name, method):
    contents, settings = AWKWARD[name]
    contents = contents.encode() if isinstance(contents, str) else contents
    labels = assert_the_script_agrees(tmp_path, "it's mine.csv", contents, method=method, **settings)
    assert len(labels) == 60 and labels.max() > 0
