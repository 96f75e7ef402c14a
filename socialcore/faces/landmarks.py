"""Names that are defined in `detect`."""

from socialcore.faces.detect import UPRIGHT_BOX

__all__ = ["UPRIGHT_BOX"]
