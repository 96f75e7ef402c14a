"""Synthetic features and ratings, for timing alone."""

import numpy as np


def simulate(faces, features, traits):
    """A float32 matrix with a decaying spectrum, and ratings that follow its main directions."""
    rng = np.random.default_rng(0)
    hidden = (rng.normal(size=(faces, 100)) / np.sqrt(np.arange(1, 101))).astype(np.float32)
    loadings = rng.standard_normal((100, features), dtype=np.float32)
    matrix = rng.standard_normal((faces, features), dtype=np.float32)
    for start in range(0, faces, 1000):
        matrix[start : start + 1000] += hidden[start : start + 1000] @ loadings
    return matrix, hidden @ rng.normal(size=(100, traits)) + rng.normal(size=(faces, traits))
