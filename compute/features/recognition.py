"""Which kind of content a table holds under some settings, if any."""

from collections.abc import Callable

from clusterdeck.compute.data.roles import Roles
from clusterdeck.compute.data.sources import Source
from clusterdeck.compute.engine import config
from clusterdeck.compute.engine.models import portable_name
from clusterdeck.compute.features import counts, distances, images, places, sentences, text, vectors
from clusterdeck.compute.features.content import Content
from clusterdeck.compute.problem import Note
from clusterdeck.compute.settings.common import Preparing

# The first to recognise it has it. Each goes by summaries or a cached step, since every drawing asks.
KINDS: tuple[Callable[[Source, Roles, Preparing], Content | None], ...] = (
    distances.recognise,
    places.recognise,
    counts.recognise,
    images.recognise,
    text.recognise,
    vectors.recognise,
)


def content_of(source: Source, roles: Roles, given: Preparing) -> Content | None:
    """None for an ordinary table."""
    return next(filter(None, (recognise(source, roles, given) for recognise in KINDS)), None)


def allowed_encoders() -> tuple[str, ...]:
    """Those that a link may name."""
    own = (name for model in config.current().models for name in (model, portable_name(model)))
    return (sentences.MODEL, sentences.WORDS, images.MODEL, images.PIXELS, *own)


def offers(source: Source, roles: Roles, content: Content | None) -> list[Note]:
    """What else the table could be taken for, each with the settings that do so."""
    return [] if content and content.alone else distances.offers(source, roles) + places.offers(source, roles)
