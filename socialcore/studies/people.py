"""Who is who among a study's faces, as its settings name them."""

import numpy as np
import pandas as pd

from socialcore.arrays import Indices

MIN_FACES = 20
MIN_PEOPLE = 10
"""One a fold, among the faces that can be used and are rated on a trait."""


def number_people(identity: pd.Series) -> Indices:
    """0, 1, … for each face's person, (faces,). A face with no identity is a person of its own."""
    codes, named = pd.factorize(identity.mask(identity == ""))
    return np.asarray(np.where(codes >= 0, codes, len(named) + np.cumsum(codes < 0) - 1))
