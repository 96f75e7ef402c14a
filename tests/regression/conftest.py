import numpy as np
import pytest


@pytest.fixture(scope="session")
def simulate():
    def make(faces=60, features=150, traits=3, seed=0):
        """Simulated features with a few strong directions, and ratings that follow them."""
        rng = np.random.default_rng(seed)
        hidden = rng.normal(size=(faces, 8))
        matrix = 5 + hidden @ rng.normal(size=(8, features)) + rng.normal(size=(faces, features))
        return matrix, 4 + hidden @ rng.normal(size=(8, traits)) + rng.normal(size=(faces, traits))

    return make
