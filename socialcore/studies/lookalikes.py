"""Finding one photo, or one person, twice. On both sides of a split, they inflate the scores."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist, pdist

from socialcore.common.arrays import Floats, Indices, Mask

# Distances between dlib's descriptors, as shares of the usual one between strangers. Two photos
# from one sitting lie within the first; dlib's own limit, 0.6, pairs many strangers.
SAME_PERSON = 0.56
SAME_PHOTO = 0.3
_STRANGERS = 0.8
_NEIGHBOURS = 64
_BETWEEN = -0.35  # the cosine of the angle between a morph's sources; strangers' stays over -0.2


def limit_for(descriptors: Floats, lookalikes: bool) -> float:
    """Return the distance under which two faces count as one person, or else as one photo.

    It shrinks where the descriptor tells the faces apart less well than real ones, as drawings.
    """
    sample = descriptors[:: 1 + len(descriptors) // 1000]
    usual = min(_STRANGERS, float(np.median(pdist(sample)))) if len(sample) > 9 else _STRANGERS
    return usual * (SAME_PERSON if lookalikes else SAME_PHOTO)


def close_pairs(descriptors: Floats, others: Floats, limit: float) -> pd.DataFrame:
    """Return `face` and `other`, positions in the two arrays, with their `distance`."""
    found = []
    for start in range(0, len(descriptors), 1000):
        distances = cdist(descriptors[start : start + 1000], others)
        face, other = np.nonzero(distances <= limit)
        found.append(
            pd.DataFrame({"face": face + start, "other": other, "distance": distances[face, other]})
        )
    return pd.concat(found, ignore_index=True)


def are_among(descriptors: Floats, others: Floats, lookalikes: bool) -> Mask:
    """Return which faces are copies of one of the others or, with `lookalikes`, look like one."""
    pairs = close_pairs(descriptors, others, limit_for(others, lookalikes))
    return np.isin(np.arange(len(descriptors)), pairs["face"])


def find_morphs(descriptors: Floats, pictures: Floats) -> list[tuple[int, int]]:
    """Return pairs of positions: a morph, and a face on either side of it in its series.

    A morph lies on the way from one face to another, both in dlib's descriptor and in its aligned
    picture. Mere resemblance does not give that: strangers lie in all directions of each other.
    """
    links = []
    for face, descriptor in enumerate(descriptors):
        near = np.argsort(cdist([descriptor], descriptors)[0])[:_NEIGHBOURS]
        cosines = [_cosines(space[near] - space[face]) for space in (descriptors, pictures)]
        cosine = np.mean(cosines, axis=0).min(axis=0)
        # Its straightest lines alone: a morph is also part of the way to any other smooth face.
        links += [(face, int(end)) for end in near[cosine < min(_BETWEEN, 0.9 * cosine.min())]]
    return links


def _cosines(vectors: Floats) -> Floats:
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
    return np.asarray(unit @ unit.T)


def find_people(
    named: Indices, descriptors: Floats, lookalikes: bool, morphs: Sequence[tuple[int, int]] = ()
) -> Indices:
    """Return each face's person: as named, with copies, look-alikes and `morphs` joined.

    Look-alikes are joined by their groups' mean distance, so that no chain of resemblances makes
    one person of a crowd.
    """
    limit = limit_for(descriptors, lookalikes)
    faces = np.arange(len(named))
    near = close_pairs(descriptors, descriptors, limit)
    groups = _connected(len(named), near["face"], near["other"])
    for group in np.flatnonzero(np.bincount(groups) > 2):
        rows = np.flatnonzero(groups == group)
        tree = linkage(descriptors[rows], "average")
        groups[rows] = groups.max() + fcluster(tree, limit, "distance")
    # Each face is linked to the first that shares its name, and to the first of its group.
    firsts = [pd.Series(faces).groupby(by).transform("first") for by in (named, groups)]
    morph, end = np.array(morphs, int).reshape(-1, 2).T
    return _connected(len(named), np.hstack([faces, faces, morph]), np.hstack([*firsts, end]))


def _connected(count: int, a: Indices, b: Indices) -> Indices:
    links = coo_array((np.ones(len(a)), (a, b)), (count, count))
    return np.asarray(connected_components(links, directed=False)[1])
