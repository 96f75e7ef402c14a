from socialcore.common.study_settings import StudySettings
from socialcore.faces.templates import template_text
from socialcore.features.measures import REFERENCE_SHAPE
from socialcore.studies.images import make_plan
from socialcore.studies.info import cache_key
from socialcore.studies.pool import pool_studies
from socialcore.studies.study import load_study


def test_a_template_changes_one_cache_key_in_its_study_and_in_a_pool(save, tmp_path):
    ratings = save([["face", "kind"], *([f"f{n}", n] for n in range(20))])
    for n in range(20):
        save(f"a{n}", f"a/f{n}.png")
        save(f"b{n}", f"b/f{n}.png")
    points = save(template_text(REFERENCE_SHAPE, []), "points/f3.tem").parent
    plain = load_study("a", StudySettings(images=tmp_path / "a", ratings=ratings))
    placed = load_study(
        "b", StudySettings(images=tmp_path / "b", ratings=ratings, landmarks=points)
    )
    pool = pool_studies("both", StudySettings(pool=["a", "b"]), [plain, placed])
    for study, face in [(placed, "f3"), (pool, "b/f3")]:
        rows = make_plan(study.info, study.matches, 10)["rows"]
        assert [row["face"] for row in rows if cache_key(row) != row["sha256"]] == [face]
        assert study.info.for_models["landmarks"].startswith("68-point templates for 1 of 20")
    assert "landmarks" not in plain.info.for_models
