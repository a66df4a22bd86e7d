"""Which kind of content a table holds under some settings, if any."""

from collections.abc import Callable

from clusterdeck.compute.data.roles import Roles
from clusterdeck.compute.data.sources import Source
from clusterdeck.compute.engine import config
from clusterdeck.compute.features import sentences, text, vectors
from clusterdeck.compute.features.content import Content
from clusterdeck.compute.settings.common import Preparing

# The first to recognise it has it. Each goes by summaries or a cached step, since every drawing asks.
KINDS: tuple[Callable[[Source, Roles, Preparing], Content | None], ...] = (
    text.recognise,
    vectors.recognise,
)


def content_of(source: Source, roles: Roles, given: Preparing) -> Content | None:
    """None for an ordinary table."""
    return next(filter(None, (recognise(source, roles, given) for recognise in KINDS)), None)


def allowed_encoders() -> tuple[str, ...]:
    """Those that a link may name."""
    return (sentences.MODEL, sentences.WORDS, *config.current().models)
