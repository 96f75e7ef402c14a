"""How far raters agree, and how far a score can be trusted."""
