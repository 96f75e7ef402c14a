"""A job that does nothing, but leaves the launcher with the libraries of a whole run imported."""

import socialcore.workflow.jobs.report
import socialcore.workflow.jobs.tracking  # noqa: F401


def nothing() -> None:
    pass
