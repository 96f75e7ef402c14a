"""Whatever the layout and dialect, a table reads to the means that it was made from."""

import csv
import io

import numpy as np
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from socialcore.common.errors import SocialcoreError

seeded = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
IDS = ["001", "1", "01", "1.0", "1e3", "Zoë", "face 7", "NA", "a,b", "a;b", 'say "x"', "顔", "=A1"]
TRAITS = ["kind", "a/b", "très sûr", "well.groomed", "warm, open", "mean"]


@st.composite
def studies(draw):
    faces = draw(st.lists(st.sampled_from(IDS), min_size=2, max_size=5, unique=True))
    traits = draw(st.lists(st.sampled_from(TRAITS), min_size=1, max_size=3, unique=True))
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    ratings = rng.integers(2, 19, (len(faces), len(traits), 3)) / 2
    ratings[..., 1:][rng.random(ratings[..., 1:].shape) < 0.3] = np.nan
    return faces, traits, ratings


def lay_out(layout, faces, traits, ratings):
    f, t, r = (range(size) for size in ratings.shape)
    if layout == "means":
        return [["face", *traits], *([faces[i], *np.nanmean(ratings[i], axis=1)] for i in f)]
    if layout == "rater_rows":
        rows = [[f"{faces[i]}.jpg", f"r{k}", *ratings[i, :, k]] for k in r for i in f]
        return [["Image", "Participant", *traits], *rows]
    if layout == "face_columns":
        rows = [[f"r{k}", traits[j], *ratings[:, j, k]] for k in r for j in t]
        return [["rater", "trait", *(f"{face}.png" for face in faces)], *rows]
    rows = [[faces[i], f"r{k}", traits[j], ratings[i, j, k]] for i in f for j in t for k in r]
    return [["face", "rater", "trait", "rating"], *rows]


@st.composite
def saved(draw, rows):
    delimiter = draw(st.sampled_from(",;\t"))
    mark = draw(st.sampled_from(".,")) if delimiter == ";" else "."
    missing = draw(st.sampled_from(["", "NA", "NaN", "n/a", "#N/A", "null"]))
    pad = draw(st.sampled_from(["", " "]))

    def spell(cell):
        if not isinstance(cell, str):
            cell = missing if np.isnan(cell) else repr(float(cell)).replace(".", mark)
        return pad + cell + pad

    order = draw(st.permutations(range(len(rows[0]))))
    margin = [""] * draw(st.integers(0, 2))
    body = [rows[0], *draw(st.permutations(rows[1:]))]
    body = [[*margin, *(spell(row[i]) for i in order), *margin] for row in body]
    body.insert(draw(st.integers(0, len(body))), [])
    text = io.StringIO()
    ending = draw(st.sampled_from(["\n", "\r\n", "\r"]))
    writer = csv.writer(text, delimiter=delimiter, lineterminator=ending)
    writer.writerows([["Study 2, wave 1; final"]] * draw(st.integers(0, 2)) + body)
    return draw(st.sampled_from(["", "\ufeff"])) + text.getvalue()


@settings(seeded, max_examples=100)
@given(studies(), st.sampled_from(["means", "rater_rows", "face_columns", "trials"]), st.data())
def test_every_layout_and_dialect_gives_the_same_means(read, study, layout, data):
    faces, traits, ratings = study
    table = read(data.draw(saved(lay_out(layout, *study)))).means
    assert table.shape == ratings.shape[:2]
    np.testing.assert_allclose(table.loc[faces, traits], np.nanmean(ratings, axis=2))


WORDS = "face rater trait rating id X001 a.jpg kind 1 2 4.5 1,5 NA Total catch repeat ResponseId "
WORDS += 'trial_type trial_index response stimulus {"Q0":1} {} " / http://[ practice "ImportId" R1'
cells = st.sampled_from(["", *WORDS.split()])
tables = st.integers(1, 5).flatmap(lambda n: st.lists(st.tuples(*[cells] * n), max_size=5))


@settings(seeded, max_examples=250)
@given(tables | st.text(max_size=30))
def test_any_table_is_read_or_refused_in_words(read, content):
    try:
        table = read(content).means
    except SocialcoreError as error:
        assert "ratings.csv" in str(error)  # noqa: PT017
    else:
        assert table.index.is_unique
        assert np.isfinite(table.max(axis=1)).all()
