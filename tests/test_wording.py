import numpy as np
import pytest

from clusterdeck.compute.wording import readable


@pytest.mark.parametrize(
    "cell, text",
    [
        (2686.83, "2686.83"),
        (np.float32(0.1), "0.1"),
        (3.0, "3"),
        (1 / 3, "0.33333"),
        (12345678901234.0, "12345678901234"),
        (1e-20, "1e-20"),
        (np.nan, ""),
        ("0001.0", "0001.0"),
    ],
)
def test_cells_read_as_they_were_typed(cell, text):
    assert readable(cell) == text
