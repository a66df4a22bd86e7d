"""Columns that are named as latitude and longitude."""

import re

from clusterdeck.compute.data.table import Column

LATITUDE = re.compile(r"lat(?:t?itud(?:ine|e)?)?|breite(?:ngrad)?|纬度|緯度|широта")
LONGITUDE = re.compile(r"lon(?:gt?itud(?:ine|e)?|g)?|lng|l(?:ä|ae)nge(?:ngrad)?|经度|経度|долгота")
UNIT = re.compile(r"[(\[].*|°.*|[ _.](?:deg(?:rees)?[ _.]?)?(?:n|e|north|east)?$")


def named_pairs(columns: list[Column]) -> list[tuple[str, str]]:
    """Latitudes with the longitudes that are otherwise named alike, as pickup_lat and pickup_lng are."""

    def stems(pattern: re.Pattern[str], limit: float) -> dict[tuple[str, str], str]:
        names = {UNIT.sub("", c.name.lower()).strip(" _."): c.name for c in columns if abs(c.median) <= limit}
        return {
            (text[: found.start()], text[found.end() :]): name
            for text, name in names.items()
            for found in pattern.finditer(text)
        }

    if not LATITUDE.search(" ".join(column.name for column in columns).lower()):
        return []  # at once, since every drawing of a wide table asks
    latitudes = stems(LATITUDE, 90)
    longitudes = stems(LONGITUDE, 360) if latitudes else {}
    # In German these two words are also a thing's width and length.
    pairs = [(name, longitudes[stem]) for stem, name in latitudes.items() if stem in longitudes]
    return [pair for pair in pairs if "breite" not in pair[0].lower() or "grad" in pair[0].lower()]
