"""What the methods' stock code shares. Its X holds points; or places, in radians; or the distances themselves."""

from clusterdeck.compute.geometry.sphere import RADIUS
from clusterdeck.compute.spaces.space import Space

IN_SPACE = f"""
        latitude, longitude = X.T
        ring = np.cos(latitude)
        X = {RADIUS} * np.column_stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)])"""


def straight(space: Space) -> str:
    """Lines that turn X into `Space.straight`."""
    return IN_SPACE if space.metric == "haversine" else ""


def distance(space: Space, value: float) -> str:
    """scikit-learn measures on a sphere of radius 1."""
    return f"{value} / {RADIUS}" if space.metric == "haversine" else str(value)
