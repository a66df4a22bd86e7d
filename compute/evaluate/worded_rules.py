"""A rule's thresholds on ratings, said in the answers' own words."""

from collections.abc import Mapping
from dataclasses import replace

from clusterdeck.compute.data.table import Column
from clusterdeck.compute.evaluate.rules import Rule


def in_words(rule: Rule, columns: Mapping[str, Column]) -> Rule:
    """It picks the same rows: "Q1 > 3.5" becomes "Q1 is “Agree” or “Strongly agree”"."""
    conditions: list[tuple[str, str, float | str]] = []
    for name, how, cut in rule.conditions:
        if isinstance(cut, str) or not (column := columns[name]).answers:
            conditions.append((name, how, cut))
            continue
        codes = dict(column.answers)
        met = [f"“{answer}”" for answer in column.order if (codes[answer] > cut) == (how == ">")]
        conditions.append((name, "is", " or ".join(met) if len(met) < 3 else f"from {met[0]} to {met[-1]}"))
    return replace(rule, conditions=conditions)
