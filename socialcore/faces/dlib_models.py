"""Names that are defined in `detect`."""

from socialcore.faces.detect import detector, landmarker

__all__ = ["detector", "landmarker"]
