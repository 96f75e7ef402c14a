"""A manipulation check on simulated ratings, and manifests as identities."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from socialcore import SocialcoreError, check
from socialcore.common.study_settings import StudySettings
from socialcore.common.tables import write_table
from socialcore.studies.identity import people_in
from socialcore.studies.locate import study_stamp
from socialcore.studies.study import load_study

FACES = 12


def simulate(manifest, **effects):
    """Mean ratings with a large difference between faces, which pairing must take out."""
    rng, own = np.random.default_rng(0), pd.factorize(manifest["source"])[0]
    noisy = {t: 4 + own / 6 + e + rng.normal(0, 0.1, len(own)) for t, e in effects.items()}
    return pd.DataFrame({"face": manifest["file"].str.removeprefix("out/"), **noisy})


@pytest.fixture
def grid(tmp_path):
    rows = [
        [f"in/{n}.jpg", f"out/{n}_t{t:+}_d{d:+}.png", t, d]
        for n, t, d in product(range(FACES), (-1, 1), (-1, 1))
    ]
    table = pd.DataFrame(
        rows, columns=["source", "file", "strength_trustworthy", "strength_dominant"]
    )
    table = table.assign(trait="trustworthy x dominant", reached=True, held="age; happy; sex")
    write_table(tmp_path / "manifest.csv", table.assign(by_trustworthy=np.nan, by_dominant=np.nan))
    return table


def test_each_factor_of_a_grid_gets_its_change_within_faces(grid, tmp_path, caplog):
    t, d = grid["strength_trustworthy"], grid["strength_dominant"]
    ratings = simulate(grid, Trust=0.4 * t, dominance=0.3 * d - 0.1 * t, happy=0 * t, tall=0 * t)
    table = check(tmp_path / "manifest.csv", ratings).set_index(["edited", "trait"])
    assert table["change"].tolist() == pytest.approx([0.8, -0.2, 0, 0, 0, 0.6, 0, 0], abs=0.08)
    assert table.loc["trustworthy", "role"].tolist() == ["edited", "held", "held", "other"]
    assert set(table[["step", "against", "faces"]].itertuples(index=False)) == {(1, -1, FACES)}
    high, low = (ratings["Trust"][t == v].groupby(grid["source"]).mean() for v in (1, -1))
    limits = table.loc[("trustworthy", "Trust"), ["change_low", "change_high"]].tolist()
    assert limits == pytest.approx(stats.ttest_rel(high, low).confidence_interval())
    assert "were not rated, and so are not checked: age, sex" in caplog.text


def test_a_picture_that_fell_short_does_not_count_also_after_a_spreadsheet(grid, tmp_path):
    grid.loc[grid["source"] == "in/0.jpg", "reached"] = False
    saved = grid.assign(reached=grid["reached"].map({True: "TRUE", False: "FALSE"}))
    saved.to_csv(tmp_path / "manifest.csv", sep=";", index=False, encoding="utf-8-sig")
    ratings = simulate(grid, trustworthy=grid["strength_trustworthy"])
    assert set(check(tmp_path / "manifest.csv", ratings)["faces"]) == {FACES - 1}


def test_the_photos_themselves_are_step_0_of_a_single_level(tmp_path):
    names = [f"{n}.jpg" for n in range(FACES)]
    manifest = pd.DataFrame({"source": [f"set/plain/{name}" for name in names], "trait": "happy"})
    manifest = manifest.assign(file=[f"set/happier/{n}.png" for n in range(FACES)], by=1)
    write_table(tmp_path / "manifest.csv", manifest)
    faces = [*(f"plain/{name}" for name in names), *(f"happier/{n}.png" for n in range(FACES))]
    happy = np.r_[np.linspace(2, 5, FACES), np.linspace(2.4, 5.6, FACES)]
    ratings = pd.DataFrame({"face": faces, "happy": happy})
    (row,) = check(tmp_path / "manifest.csv", ratings).itertuples()
    assert (row.step, row.against, row.change) == (1, 0, pytest.approx(0.5))
    with pytest.raises(SocialcoreError, match="rated at two of its steps"):
        check(tmp_path / "manifest.csv", ratings[FACES:])


def test_other_files_and_other_ids_are_named(grid, tmp_path):
    ratings = simulate(grid, trustworthy=grid["strength_trustworthy"])
    with pytest.raises(SocialcoreError, match="No rated id"):
        check(tmp_path / "manifest.csv", ratings.assign(face="x" + ratings["face"] + "x"))
    write_table(tmp_path / "ratings.csv", ratings)
    with pytest.raises(SocialcoreError, match="is no manifest"):
        check(tmp_path / "ratings.csv", ratings)


def test_a_study_keeps_each_sources_versions_together(grid, tmp_path):
    (tmp_path / "out").mkdir()
    for file in [*grid["file"], "out/extra.png"]:
        (tmp_path / file).touch()
    ratings = simulate(grid, trustworthy=grid["strength_trustworthy"])
    ratings.loc[len(ratings)] = ["extra.png", 4.0]
    write_table(tmp_path / "ratings.csv", ratings)
    entry = {"images": tmp_path / "out", "ratings": tmp_path / "ratings.csv"}
    entry["identity"] = str(tmp_path / "manifest.csv")
    people = load_study("mine", StudySettings(**entry)).matches["identity"]
    assert people.tolist() == [*grid["source"], "extra.png"]
    before = study_stamp(entry)
    write_table(tmp_path / "manifest.csv", grid[1:])
    assert study_stamp(entry) != before


def test_morphs_that_share_a_face_are_one_person(tmp_path):
    rows = [
        ["a.jpg", "b.jpg", "ab.png"],
        ["c.jpg", "b.jpg", "cb.png"],
        ["d.jpg", "e.jpg", "de.png"],
    ]
    write_table(tmp_path / "all.csv", pd.DataFrame(rows, columns=["source", "target", "file"]))
    found = people_in(["ab.png", "cb.png", "b.jpg", "de.png", "z.png"], str(tmp_path / "all.csv"))
    assert found == ["a.jpg", "a.jpg", "a.jpg", "d.jpg", ""]


@pytest.mark.parametrize(("rated_sources", "against"), [(1, -1), (FACES - 1, -1), (FACES, 0)])
def test_source_photos_are_step_0_only_if_all_are_rated(tmp_path, rated_sources, against):
    rows = [[f"{n}.jpg", f"{n}_{by:+}.png", by] for n, by in product(range(FACES), (-1, 1))]
    manifest = pd.DataFrame(rows, columns=["source", "file", "by"])
    write_table(tmp_path / "manifest.csv", manifest)
    sources = pd.DataFrame({"face": [f"{n}.jpg" for n in range(rated_sources)], "happy": 4.0})
    ratings = pd.concat([simulate(manifest, happy=manifest["by"]), sources])
    table = check(tmp_path / "manifest.csv", ratings)
    assert set(table["faces"]) == {FACES}
    assert set(table["against"]) == {against}
