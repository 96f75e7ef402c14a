"""A study whose `landmarks` are templates."""

from socialcore import load_model, measure
from socialcore.faces.templates import read_template, template_text
from socialcore.features.matrix import read_matrix


def test_a_corrected_template_changes_its_own_face_alone(own_study, tmp_path):
    study, model = own_study.copy(tmp_path), "results/mine/models/geometry.npz"
    points, cache = tmp_path / "points", tmp_path / "results" / "_cache" / "faces"
    measure([tmp_path / "faces" / f"00{n}.png" for n in (1, 3)], write_templates=points)
    study.config["studies"]["mine"]["landmarks"] = "points"
    study.run(model)
    before, old = set(cache.rglob("*.np?")), read_matrix(study.out / "features/geometry.npz")
    assert "68-point templates for 2 of 40 faces" in load_model(tmp_path / model).notice

    corrected = read_template(points / "003.tem")
    corrected[8, 1] += 9
    (points / "003.tem").write_text(template_text(corrected, []))
    study.run(model)
    after, new = set(cache.rglob("*.np?")), read_matrix(study.out / "features/geometry.npz")
    assert len(after - before) == 1
    changed = (new.matrix != old.matrix).any(axis=1)
    assert [face for face, moved in zip(new.faces, changed, strict=True) if moved] == ["003"]
