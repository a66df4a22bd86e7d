"""What in a survey's table is not the answers: the tool's own columns, and a stray number such as age."""

import re
from collections import Counter

from clusterdeck.compute.data.table import Column

# Matched against a whole name in lower case, without spaces: Qualtrics, SurveyMonkey, LimeSurvey, Forms and Kobo.
TOOLS_OWN = re.compile(
    r"(?P<telling>(response|respondent|collector)id|durationinseconds|distributionchannel|lastpage|submissiontime"
    r"|completiontime)"
    r"|(start|end|recorded|submit)(date|time)|status|responsetype|ipaddr(ess)?|progress|finished|recipient.*"
    r"|external(data)?reference|location(latitude|longitude|accuracy)|(user|start)language|seed|datestamp"
    r"|interviewtime|grouptime\d*|customdata\d*|emailaddress|uuid|validationstatus|submittedby|lastmodifiedtime"
    r"|q(recaptcha|relevantid|totalduration|ballotbox|duplicate).*|.*(firstclick|lastclick|pagesubmit|clickcount)"
)
SIGNS = 3
FEWEST_WORDED, FEWEST_OTHERWISE = 3, 5
HIGHEST = 10


def metadata(words: dict[str, str]) -> list[str]:
    """The columns that a survey tool added. Elsewhere "Progress" or "Status" is data, so it takes several."""
    found = {name: one for name, text in words.items() if (one := TOOLS_OWN.fullmatch(text.replace(" ", "")))}
    return list(found) if len(found) >= SIGNS and any(one["telling"] for one in found.values()) else []


def _few_steps(column: Column) -> bool:
    return bool(column.answers) or (column.discrete and column.low >= 0 and column.high <= HIGHEST)


def rated_in_numbers(columns: list[Column]) -> list[str]:
    """Columns of small whole numbers, if most of them run over one scale such as 1 to 5."""
    small = [c for c in columns if c.kind == "number" and not c.answers and _few_steps(c) and c.distinct > 2]
    # Counts of rare things are mostly zero.
    scales = Counter((c.low, c.high) for c in small if c.low <= 1 and c.high >= 3 and c.median > 0)
    most = max(scales.values(), default=0)
    return [column.name for column in small] if most >= max(FEWEST_OTHERWISE, len(small) / 2) else []


def incidental(features: list[Column], categories: list[Column]) -> list[str]:
    """The few measurements beside a block of answers. With their many values, they would decide the clusters."""
    if len(features) == 1 and sum(column.distinct <= 3 for column in categories) >= FEWEST_OTHERWISE:
        return [features[0].name]  # questions of yes or no
    others = [column.name for column in features if not _few_steps(column)]
    worded, numbered = sum(bool(c.answers) for c in features), len(rated_in_numbers(features))
    # Small numbers alone are weaker evidence of a survey than words are.
    most = (worded + numbered) // 3 if worded >= FEWEST_WORDED else min(2, numbered // FEWEST_OTHERWISE)
    return others if len(others) <= most else []
