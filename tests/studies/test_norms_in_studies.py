import numpy as np
import pandas as pd
import pytest

from socialcore.common.study_settings import StudySettings
from socialcore.studies.analysis.variance import (
    estimate_variances,
    trials_by_trait,
    variances_from_norms,
)
from socialcore.studies.info import read_study, write_study
from socialcore.studies.pool import pool_studies
from socialcore.studies.study import load_study
from tests.scripts import study_files


def test_norms_give_their_ratings_reliability_alone_and_in_a_pool(save, tmp_path):
    rng = np.random.default_rng(0)
    ratings = (rng.normal(40, 8, (30, 1)) + rng.normal(0, 14, (30, 12))).round().clip(0, 100)
    single = pd.DataFrame({"face": np.repeat([f"{n:03}" for n in range(30)], 12)})
    single["kind"] = ratings.ravel()
    norms = single.groupby("face")["kind"].agg(kind="mean", kind_sd="std", kind_n="count")
    tables, studies = {"norms": norms.reset_index(), "single": single}, {}
    for name, table in tables.items():
        for face in norms.index:
            save(name + face, f"{name}/{face}.png")
        file = save([list(table), *table.to_numpy().tolist()], f"{name}.csv")
        layout = "means" if name == "norms" else "trials"
        settings = StudySettings(images=tmp_path / name, ratings=file, layout=layout)
        files = study_files(tmp_path / "out" / name)
        write_study(load_study(name, settings), files)
        studies[name] = read_study(files)
    pool = pool_studies("both", StudySettings(pool=list(tables)), list(studies.values()))

    ((_, trials),) = trials_by_trait(studies["single"].trials, studies["single"].means.index)
    for study in (studies["norms"], pool):
        ((_, found),) = variances_from_norms(study.norms, study.means)
        assert len(found.trials.rows) == len(study.means)
        twice = 59 / 58 if study is pool else 1  # the same 30 means twice have less variance
        noise = (1 - estimate_variances(trials).reliability) * twice
        assert found.reliability == pytest.approx(1 - noise)
