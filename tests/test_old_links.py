"""What Share wrote in the first release still means what it did."""

import numpy as np
import pandas as pd
from helpers import link, stored

SHARED = "scale=standard&metric=euclidean&space=features&seed=42&method=kmeans&kmeans.k=2"


def test_a_link_whose_features_were_too_long_to_write_keeps_its_ratings_unordered():
    answers = np.random.default_rng(0).choice(["Disagree", "Neutral", "Agree"], (60, 12))
    survey = pd.DataFrame(
        answers, columns=[f"Q{i}: {'how far do you agree ' * 5}".strip() for i in range(12)]
    )
    data = f"data={stored(survey.to_csv(index=False).encode(), 'survey.csv')}"
    assert link(f"{data}&{SHARED}").data.prepared.x.shape == pd.get_dummies(survey).shape
    for newer in (f"{SHARED}&ratings=ordered", "method=kmeans&scale=standard"):
        assert link(f"{data}&{newer}").data.prepared.x.shape == survey.shape
