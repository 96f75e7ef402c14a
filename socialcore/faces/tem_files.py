"""Names that are defined in `templates`."""

from socialcore.faces.templates import FRL_POINTS, KINDS, read_template, template_text

__all__ = ["FRL_POINTS", "KINDS", "read_template", "template_text"]
