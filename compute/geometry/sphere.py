"""Places on the Earth, taken as a sphere.

A place is kept *flat*: as km east and km north of a centre, in the azimuthal equidistant projection. Near the centre
that plane is true to scale. It also loses nothing, so exact distances can be had from it without knowing the centre.
"""

import numpy as np

RADIUS = 6371.0088  # km, the Earth's mean


def _vectors(degrees: np.ndarray) -> np.ndarray:
    """Unit vectors. All ways to write one place, such as 180 and -180, give the very same."""
    latitude, longitude = np.radians(degrees[..., 0]), np.radians(degrees[..., 1] % 360)
    ring = np.where(np.abs(degrees[..., 0]) == 90, 0, np.cos(latitude))
    return np.stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)], axis=-1)


def _degrees(vectors: np.ndarray) -> np.ndarray:
    x, y, z = vectors.T
    return np.degrees(np.stack([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)], axis=-1))


def _frame(centre: np.ndarray) -> np.ndarray:
    """East, north and up, as rows."""
    up, longitude = _vectors(centre), np.radians(centre[1])
    east = np.array([-np.sin(longitude), np.cos(longitude), 0])
    return np.array([east, np.cross(up, east), up])


def middle(degrees: np.ndarray) -> np.ndarray:
    """The (latitude, longitude) of the mean of such pairs."""
    return _degrees(_vectors(degrees).mean(axis=0))


def to_flat(degrees: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """From (latitude, longitude) pairs."""
    return flattened(np.einsum("ij,kj->ik", _vectors(degrees), _frame(centre)))


def to_degrees(flat: np.ndarray, centre: np.ndarray) -> np.ndarray:
    return _degrees(lifted(flat) @ _frame(centre))


def lifted(flat: np.ndarray) -> np.ndarray:
    """The points in space, in km from the Earth's core: east, north and up as the centre has them."""
    angle = np.linalg.norm(flat, axis=1, keepdims=True) / RADIUS
    return np.hstack([flat * np.sinc(angle / np.pi), RADIUS * np.cos(angle)])


def flattened(points: np.ndarray) -> np.ndarray:
    """The inverse of `lifted`. Only a point's direction counts."""
    east, north, up = points.T
    away, bearing = RADIUS * np.arctan2(np.hypot(east, north), up), np.arctan2(north, east)
    return np.column_stack([away * np.cos(bearing), away * np.sin(bearing)])


def arc(chords: np.ndarray) -> np.ndarray:
    """The great-circle distances of points that are this far apart in a straight line."""
    return 2 * RADIUS * np.arcsin(np.minimum(chords / (2 * RADIUS), 1))


def chord(arcs: np.ndarray) -> np.ndarray:
    """The inverse of `arc`. Past half way round it goes on rising, so that any bound stays one."""
    half_way = np.pi * RADIUS
    return 2 * RADIUS * np.sin(np.minimum(arcs, half_way) / (2 * RADIUS)) + np.maximum(arcs - half_way, 0)


def circle(flat: np.ndarray, km: float) -> np.ndarray:
    """Flat points that are all this far from a flat point."""
    turn = np.linspace(0, 2 * np.pi, 120)
    around = lifted(km * np.column_stack([np.cos(turn), np.sin(turn)]))
    return flattened(around @ _frame(_degrees(lifted(flat[None])[0])))
