# Memory and threads. A dry run fails if one waits for a checkpoint, or sizes a missing file.

from socialcore.common.config import MAPPED_FACES


def planned_faces(w):
    file = RESULTS / w.study / "work/plan.json"
    rows = read_once(str(file), file.stat().st_mtime_ns)["rows"] if file.exists() else []
    return sum(row["status"] == "ok" for row in rows)


def memory(base, times_inputs):
    """Return a function that gives megabytes: the `base`, and a multiple of the inputs' size."""

    def megabytes(wildcards, input):
        size = sum(os.path.getsize(file) for file in input if os.path.isfile(file))
        return int(base + times_inputs * size / 2**20)

    return megabytes


def memory_to_fit(wildcards, input):
    """Return the megabytes for a fit. A large study's matrices stay on disk, but not its kernel."""
    faces = planned_faces(wildcards)
    if faces <= MAPPED_FACES:
        return memory(1500, 3)(wildcards, input)
    return max(6000, int(1500 + 12e-6 * faces**2))
