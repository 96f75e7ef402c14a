"""Where each of a study's files lies. Standard library only, since the rules use it too."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

SCORES = "scores"
"""The folder, beside the studies', of the tables that the `score` key asks for."""


@dataclass
class _File:
    name: str

    def __get__(self, layout: "Layout | CorpusLayout", _: type) -> Path:
        return layout.root / self.name


@dataclass
class _Files:
    pattern: str

    def __get__(self, layout: "Layout | CorpusLayout", _: type) -> Callable[..., Path]:
        return lambda *names: layout.root / self.pattern.format(*names)


@dataclass(frozen=True)
class Layout:
    root: Path
    """<results>/<study>"""

    report = _File("report.html")
    figure = _File("figures/accuracy.png")
    ratings = _File("ratings.csv")
    faces = _File("faces.csv")
    contact_sheets = _File("contact_sheets")
    lookalikes = _File("lookalikes.csv")
    metrics = _File("metrics.csv")
    champions = _File("champions.csv")
    out_of_date = _File("models/OUT_OF_DATE.txt")
    editor = _File("editor.npz")
    drawn_study = _File("simulated")
    simulated_label = _File("SIMULATED.txt")
    features = _Files("features/{}.npz")
    model = _Files("models/{}.npz")
    trait_model = _Files("models/{}/{}.npz")
    predictions = _Files("predictions/{}.csv")
    analysis = _Files("analysis/{}.csv")
    transfer = _Files("transfer/{}.csv")
    ready = _Files("ready/{}")
    weights = _Files("networks/{}.safetensors")
    training = _Files("networks/{}.json")
    tuning = _Files("finetune/{}.csv")
    tuning_history = _Files("finetune/{}.json")
    sweep = _Files("sweep/{}.csv")
    swept_network = _Files("sweep/networks/{}.json")
    swept_baseline = _Files("sweep/baselines/{}.json")
    visualisation = _Files("visualisation/{}")
    corpus = _Files("{}.csv")  # in SCORES alone
    log = _Files("logs/{}.log")

    lock = _File(".lock")
    fetched = _File("work/fetched.txt")
    info = _File("work/study.json")
    matches = _File("work/matches.csv")
    trials = _File("work/trials.parquet")
    norms = _File("work/norms.csv")
    groups = _File("work/groups.csv")
    raters = _File("work/raters.csv")
    dropped_raters = _File("work/dropped_raters.csv")
    plan = _File("work/plan.json")
    face_notes = _File("work/face_notes.json")
    identities = _File("work/people.csv")
    ready_choice = _File("work/ready.json")
    project = _File("work/project.txt")
    folds = _File("work/folds.csv")
    training_photos = _File("work/training/photos.json")
    tracked = _File("work/tracked.json")
    cache_claim = _Files("work/claims/{}.json")
    face_shard = _Files("work/shards/faces/{}.txt")
    feature_shard = _Files("work/shards/features/{}/{}.txt")
    recipe = _Files("work/recipes/{}.json")
    scores = _Files("work/scores/{}.csv")
    checkpoints = _Files("work/checkpoints/{}")
    section = _Files("work/sections/{}.json")
    run = _Files("work/runs/{}.json")

    @property
    def cache(self) -> Path:
        """The folder of the caches, which all studies share. No study's name starts with `_`."""
        return self.root.parent / "_cache"

    @property
    def cache_lock(self) -> Path:
        return self.root.parent / ".cache-lock"

    def inside(self, *files: Path) -> list[str]:
        """These files' paths relative to the study's folder."""
        return [file.relative_to(self.root).as_posix() for file in files]


@dataclass(frozen=True)
class CorpusLayout:
    root: Path
    """The work behind <results>/scores/<corpus>.csv."""

    plan = _File("plan")
    model = _File("plan/model.npz")
    options = _File("plan/options.json")
    shards = _File("plan/shards.json")
    photos = _Files("plan/photos/{}.json")
    scored = _Files("scored/{}.json")

    @classmethod
    def of(cls, scores: Layout, corpus: str) -> "CorpusLayout":
        return cls(scores.root / "work" / "corpora" / corpus)


def in_every_study(results: Path, file: Callable[[Layout], Path]) -> list[Path]:
    """That file of each study that has it. Its name may hold `*`."""
    return sorted(results.glob(file(Layout(Path("*"))).as_posix()))
