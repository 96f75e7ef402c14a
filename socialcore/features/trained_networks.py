"""Names that are defined in `catalogue`."""

from socialcore.features.catalogue import landmark_net, siamese

__all__ = ["landmark_net", "siamese"]
