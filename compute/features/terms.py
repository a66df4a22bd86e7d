"""Splitting text into words and phrases, in scripts with spaces and without."""

from collections.abc import Iterator

import regex

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\u30fc\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTERS = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]+"  # Python's own \w cuts Hindi words at each vowel sign
# A word, such as "don't", "asp.net" or "c++"; one character of a script without spaces; or the end of a clause.
TOKEN = regex.compile(rf"(?V1)({_LETTERS}(?:['.]{_LETTERS})*(?:\+\+|#)?)|([{UNSPACED}]\p{{M}}*)|[^\s-]")
GRAMMAR = regex.compile(r"\p{Hiragana}|[的了是在和也都很我你他她吗呢吧]|[\d.]+|\p{Latin}")
# Not scikit-learn's list, which has "top", "bill", "interest" and "system".
STOP_WORDS = frozenset(
    """a about after again all already also am an and any anyone anything are as at be because been before being best
    both but by can could did do does doing each else even ever for from get gets getting go going got had has have
    having he hello her here hers hi him his how i i'd i'll i'm i've if in into is it it's its just know let like made
    make may me might mine more most much must my need needs now of on one only or other our ours own please possible
    really said says see seem seems she should so some somebody someone
    something still such tell than thank thanks that that's the their
    them then there there's these they think this those though to too tried try trying us use used using very via
    want wanted was way we were what what's when where which while who why will with would yet you your yours
    der die das und ist ich ein eine zu mit den von für auf le la les de des et est un une du je pour que qui dans pas
    el los las en es por con para del se lo al il di che per è het een van e não um uma
    है हैं का की के में और से को यह पर भी ने""".split()  # noqa: SIM905
)
PARTICLES = frozenset(["up", "down", "out", "off", "over", "back"])  # they end a phrase, as in "top up"
NEGATIONS = frozenset(
    [
        "no",
        "not",
        "cannot",
        "can't",
        "don't",
        "doesn't",
        "didn't",
        "won't",
        "isn't",
        "wasn't",
        "hasn't",
        "haven't",
    ]
)
LONGEST = {" ": 3, "": 4}  # tokens in a phrase, by what joins them


def clauses(text: str) -> Iterator[tuple[str, list[str]]]:
    """Runs of tokens with no punctuation between, each with the string that joins them."""
    joint, run = " ", list[str]()
    for word, character in TOKEN.findall(text.lower().replace("\u2019", "'")):
        own = " " if word else "" if character else None
        if run and own != joint:
            yield joint, run
            run = []
        if own is not None:
            joint = own
            run.append(word or character)
    if run:
        yield joint, run


def words(text: str) -> list[str]:
    """What `encoder=words` counts: words less the commonest, and pairs of characters where there are no spaces."""
    found = []
    for joint, run in clauses(text):
        if joint:
            found += [word for word in run if word not in STOP_WORDS]
        else:
            found += [a + b for a, b in zip(run, run[1:], strict=False)] or run  # noqa: RUF007
    return found


def phrases(text: str) -> list[str]:
    """Runs of a few tokens that could name a topic: none starts or ends on a word of grammar."""
    found = []
    for joint, run in clauses(text):
        full = [token not in STOP_WORDS and not GRAMMAR.fullmatch(token) for token in run]
        for start, first in enumerate(run):
            if full[start] and first not in PARTICLES:
                ends = range(start + (not joint), min(start + LONGEST[joint], len(run)))
                found += [
                    joint.join(run[start : end + 1])
                    for end in ends
                    if full[end] and run[end] not in NEGATIONS
                ]
    return found
