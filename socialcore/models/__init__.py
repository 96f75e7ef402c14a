"""Fitted models: what one holds, its file, and how a fit becomes one."""
