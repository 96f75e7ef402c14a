"""The configuration, and what the Snakefile needs before any environment exists."""
