"""Dash's HTML components as plain HTML, for the report and for notebooks."""

from html import escape
from typing import Any

ATTRIBUTES = {
    "className": "class",
    "src": "src",
    "alt": "alt",
    "value": "value",
    "max": "max",
    "colSpan": "colspan",
    "scope": "scope",
    "title": "title",
}


def markup(part: Any) -> str:
    """Of a component, text or list. Buttons do nothing here, so only those that show content stay."""
    if part is None:
        return ""
    if isinstance(part, list | tuple):
        return "".join(markup(child) for child in part)
    if not hasattr(part, "to_plotly_json"):
        return escape(str(part))
    tag, props = type(part).__name__.lower(), part.to_plotly_json()["props"]
    if tag == "button":
        return f"<span>{markup(props['children'])}</span>" if "content" in props["className"] else ""
    named = "".join(
        f' {name}="{escape(str(props[key]))}"'
        for key, name in ATTRIBUTES.items()
        if props.get(key) is not None
    )
    return f"<{tag}{named}>" + (
        "" if tag in ("img", "br", "wbr") else f"{markup(props.get('children'))}</{tag}>"
    )
