"""The English of rating scales: which answers decline to answer, and how high the others are."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

NO_ANSWER = re.compile(
    r"(i )?((do not|dont|did not|didnt) (know|remember|recall|use|apply|answer)|(am )?(not sure|unsure)"
    r"|(can not|cannot|cant|unable to) (say|tell|choose|judge|rate)|(would )?(prefer|rather) not to"
    r"|(have )?no (opinion|answer|response|experience|basis)|(have )?never (heard|used|tried)"
    r"|(have not|havent) (heard|used|tried|seen)|not (applicable|asked|answered|stated|ascertained|used)"
    r"|(would )?rather not say|refused?|declined? to|inapplicable|(does not|doesnt) apply|n a|dk)( .*)?"
    r"|na|iap|skipped|unknown|missing"
)
NEUTRAL = re.compile(
    r"neither .*|.* nor .*|neutral|undecided|indifferent|mixed|no change|(about )?the same|might or might not"
)
# How strongly a word is meant. The word by itself has PLAIN.
PLAIN = 5
DEGREES = {
    words: strength
    for strength, some in {
        -3: "not at all",
        -2: "not",
        -1: "not very|not so|not too|not that|not really",
        1: "slightly|a little|a bit|little|mildly",
        2: "somewhat|tend to|rather|partly|partially|kind of|more or less",
        3: "moderately|fairly|probably",
        4: "quite|mostly|pretty|generally",
        PLAIN: "",
        6: "very|strongly|highly|much|a lot|very much|really",
        7: "extremely|very strongly",
        8: "completely|totally|entirely|absolutely|definitely|fully",
    }.items()
    for words in some.split("|")
}
_DEGREE = "|".join(sorted(filter(None, DEGREES), key=len, reverse=True))
GRADED = re.compile(rf"(?:({_DEGREE}) )?(\w+)(?: ({_DEGREE}))?(?: (?:of|like) me)?")
NEGATING = ("dis", "un", "in", "im", "ir")
OPPOSITES = {
    "difficult": "easy",
    "hard": "easy",
    "oppose": "support",
    "worse": "better",
    "negative": "positive",
    "false": "true",
    "bad": "good",
    "less": "more",
    "no": "yes",
    "not": "yes",
}
# These are ratings wherever they stand. Other words need a degree, such as "very", or company.
RATED = re.compile(r"agree|satisfied|likely|favou?rabl[ey]|important|approve")
# From low to high; "/" joins answers of one rank.
LADDERS = {
    "frequency": "never/none of the time/not at all, almost never/hardly ever/very rarely, "
    "rarely/seldom/infrequently/a little of the time, occasionally/once in a while/several days, "
    "sometimes/some of the time, about half the time, fairly often/quite often, "
    "often/frequently/regularly/more than half the days, usually/most of the time/very often/very frequently, "
    "almost always/nearly always/nearly every day, always/all of the time/all the time",
    "calendar": "never, less often/rarely, yearly/annually/once a year, a few times a year/several times a year, "
    "less than once a month/less than monthly, monthly/once a month, "
    "a few times a month/several times a month/2 3 times a month, less than once a week, weekly/once a week, "
    "a few times a week/several times a week/2 3 times a week, 4 6 times a week/almost daily/most days, "
    "daily/every day/once a day, several times a day",
    "quality": "terrible/awful/unacceptable/far below average, very poor/very bad, poor/bad, "
    "below average/somewhat below average, fair, "
    "average/ok/okay/neutral/acceptable/adequate/satisfactory/neither good nor bad/neither good nor poor, "
    "above average/somewhat above average, good, very good/great, excellent/far above average, outstanding/exceptional",
    "extent": "not at all/none/none at all, very little/very slightly/very slightly or not at all/not much/not really, "
    "a little/a little bit/slightly/little/to a small extent, somewhat/some/to some extent, "
    "moderately/a moderate amount/a fair amount/to a moderate extent, quite a bit/quite a lot/mostly, "
    "a lot/very/much/to a large extent/to a great extent, very much/a great deal, extremely/completely",
    "certainty": "definitely not, probably not, maybe/possibly, probably, very probably, definitely",
    "level": "none, very low, low/mild, medium/moderate/average/normal, high/severe, very high/very severe, extreme",
}
RANKS = {
    name: {answer: float(rank) for rank, rung in enumerate(rungs.split(", ")) for answer in rung.split("/")}
    for name, rungs in LADDERS.items()
}
ALSO_CATEGORIES = ("calendar", "level")  # as in a monthly plan, or a risk class


@dataclass(frozen=True)
class Scale:
    family: str  # such as "agree" or "frequency"
    heights: dict[str, float]  # by answer; only their order means anything
    evident: bool  # whether one such column is a rating even with no other beside it
    two_sided: bool = False  # whether each height has its opposite, chosen or not


def plain(answer: str) -> str:
    """In lower case, with no punctuation and no remark in brackets."""
    text = re.sub(r"(?<=\w) *\(.*\)$|['’`]", "", unicodedata.normalize("NFKC", answer).strip().casefold())
    return " ".join(re.findall(r"[^\W_]+", text))


def is_no_answer(answer: str) -> bool:
    return plain(answer) == "unfamiliar" or bool(NO_ANSWER.fullmatch(plain(answer)))


def without_non_answers(answers: list[str]) -> list[str]:
    """To be unfamiliar with something is no answer to how good it is, but is one to how familiar."""
    asked = any("familiar" in plain(answer).split() for answer in answers)
    return [one for one in answers if not is_no_answer(one) or (asked and plain(one) == "unfamiliar")]


def scale_of(answers: Iterable[str]) -> Scale | None:
    """The one scale that holds all these answers, if there is one."""
    texts = {answer: plain(answer) for answer in answers}
    count = len(set(texts.values()))
    if count < 2:
        return None
    for family, ranks in RANKS.items():
        if all(text in ranks for text in texts.values()):
            heights = {answer: ranks[text] for answer, text in texts.items()}
            return Scale(family, heights, count > 2 and family not in ALSO_CATEGORIES)
    return _graded(texts)


def _graded(texts: dict[str, str]) -> Scale | None:
    """Degrees of one word and of its opposite, as from "very unlikely" to "somewhat likely"."""
    parts = {answer: GRADED.fullmatch(text) for answer, text in texts.items() if not NEUTRAL.fullmatch(text)}
    graded = {answer: (found[2], found[1] or found[3] or "") for answer, found in parts.items() if found}
    if not graded or len(graded) < len(parts):
        return None
    words = {word for word, _ in graded.values()}
    stems = {word: _stem(word, words) for word in words}
    if len(set(stems.values())) > 1:
        return None
    [family], degrees = set(stems.values()), [degree for _, degree in graded.values()]
    known, neutral = bool(RATED.fullmatch(family)), len(parts) < len(texts)
    heights = dict.fromkeys(texts, 0.0) | {
        answer: DEGREES[degree] * (1 if word == family else -1) for answer, (word, degree) in graded.items()
    }
    if not (known or neutral or set(degrees) - {"", "not"}):
        return None  # yes and no, or active and inactive
    several = len(set(heights.values())) > 2
    two_sided = min(map(DEGREES.__getitem__, degrees)) > 0 and (neutral or words != {family})
    return Scale(family, heights, several and (known or any(degrees)), two_sided)


def _stem(word: str, others: set[str]) -> str:
    """The word that this one is the opposite of, or else itself."""
    bare = (word.removeprefix(prefix) for prefix in NEGATING if word.startswith(prefix))
    return OPPOSITES.get(word) or next((one for one in bare if one in others or RATED.fullmatch(one)), word)
