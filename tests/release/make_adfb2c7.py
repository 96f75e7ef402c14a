"""Make data/adfb2c7/ with that commit: `python tests/release/make_adfb2c7.py`, in a clone.

Like make_3f74387.py, whose functions it uses, it is run once: the fixtures stand for files that
users hold. Every face is drawn and every rating is simulated. The `informed` model starts from a
ready model, so it is under CC BY-NC-SA 4.0 (see socialcore/ready/NOTICE).

make_tasks.py makes this release's task data.
"""

import os
import shutil

import make_3f74387 as shared

DATA = shared.DATA / "adfb2c7"
PROJECT = shared.ROOT / "project"
CONFIG = shared.TRACKED | {"features": ["dlib_descriptor", "siglip2"]}
READY_MODELS = ["ready-3", "ready-2", "ready-fast"]
DERIVED_TRAITS = ["competent", "warm", "threatening", "likeable", "approachable", "cold"]


def make_project():
    os.environ.pop("SOCIALCORE_PRECISION", None)
    shared.draw_study(PROJECT, "socialcore.demo.drawing", count=24)
    shared.snakemake(PROJECT, CONFIG)


def ready_scores(name):
    """Return a shipped model's scores, with a few derived traits after its rated ones."""
    import socialcore

    rated = socialcore.load_model(name, "cpu")
    scorer = rated.select([*rated.traits, *DERIVED_TRAITS])
    table = scorer.score(shared.PHOTOS, intervals=True, percentiles=True, details=True)
    return {
        "rated": rated.traits,
        "sd": {summary.name: round(summary.sd, 4) for summary in scorer.model.summaries},
        "columns": table.drop(columns="file").round(4).to_dict("list"),
    }


def write_expected():
    os.environ["SOCIALCORE_PRECISION"] = "float32"
    study = PROJECT / "results" / "mine"
    expected = {file.stem: shared.scores(file) for file in sorted(study.glob("models/*.npz"))}
    files = ["--model", study / "models" / "informed.npz", "--editor", study / "editor.npz"]
    expected["edit"] = shared.edit("--trait", "happy", "--by", "1", *files)
    expected["project"] = shared.describe_project()
    shared.write_json("adfb2c7/expected.json", expected)
    shared.write_json("adfb2c7/ready.json", {name: ready_scores(name) for name in READY_MODELS})


if __name__ == "__main__":
    shared.unpack_release("adfb2c7")
    shared.use_release()
    make_project()
    DATA.mkdir(exist_ok=True)
    shared.pack_results(DATA)
    write_expected()
    shutil.copy(shared.CODE / "config.yaml", DATA)
    shutil.rmtree(shared.ROOT)
