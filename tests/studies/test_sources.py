"""Pictures that were made from the same photo count as one person, unasked."""

import io
import shutil
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from typer.testing import CliRunner

import socialcore
from socialcore import SocialcoreError
from socialcore.api import fitting
from socialcore.cli import app
from socialcore.common.files import digest, file_digest
from socialcore.common.study_settings import StudySettings
from socialcore.common.tables import write_table
from socialcore.faces.lineage import SOURCES_TAG, read_sources, sources_text
from socialcore.studies.demo.drawing import draw_face, sample_face
from socialcore.studies.grouping import known_people
from socialcore.studies.images import StudyImages, make_plan
from socialcore.studies.info import StudyInfo
from socialcore.studies.locate import study_stamp
from socialcore.studies.pool import pool_studies
from socialcore.studies.sources import find_sources, join_sources
from socialcore.studies.study import load_study
from socialcore.task.photos import copy_for_the_web, list_faces


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def picture(name, *parents, pixels=None):
    """Write a picture that looks like no other, and that carries its parents if it has some."""
    file = Path(name)
    file.parent.mkdir(parents=True, exist_ok=True)
    if pixels is None:
        pixels = np.random.default_rng(int(digest(name), 16)).integers(0, 256, (8, 8, 3), np.uint8)
    exif = Image.Exif()
    if parents:
        exif[SOURCES_TAG] = sources_text(map(Path, parents))
    Image.fromarray(pixels).save(file, exif=exif)
    return file


def groups_of(*files):
    files = list(map(Path, files))
    people = join_sources(pd.Series("", list(map(str, files))), find_sources(files))
    return list(pd.factorize(people.mask(people == ""))[0])


def manifest(name, rows, columns=("source", "file")):
    table = pd.DataFrame(rows, columns=list(columns))
    table.insert(1, "status", "ok")
    write_table(Path(name), table)


def noise(files):
    names = [Path(file).name for file in files]
    return pd.DataFrame({"face": names, "happy": np.random.default_rng(0).normal(4, 1, len(names))})


def test_the_commands_pass_sources_down_a_chain_and_name_none(drawings):
    ann, bob, cy = (picture(f"in/{n}.png", pixels=d) for n, d in zip("abc", drawings, strict=False))
    socialcore.prepare([ann, bob], "prepared", size=(240, 320))
    made = socialcore.transform("prepared", bob, cy, "moved", by=1)["file"]
    morphs = socialcore.morph(*made, "morphs", steps=3)["file"]
    socialcore.average([morphs[1], cy], "mean.jpg")
    sources = [file_digest(photo)[:15] for photo in (ann, bob, cy)]
    assert [read_sources(Path(file)) for file in made] == [{sources[0]}, {sources[1]}]
    assert all(read_sources(Path(file)) == set(sources[:2]) for file in morphs)
    assert read_sources(Path("mean.jpg").rename("other.jpg")) == set(sources)
    assert groups_of(ann, bob, cy, *made) == [0, 1, -1, 0, 1]
    assert groups_of(ann, bob, cy, morphs[1]) == [0, 0, -1, 0]


def test_a_large_average_joins_other_averages_and_none_of_its_photos():
    photos = [picture(f"{n}.png") for n in range(20)]
    whole = picture("all.png", *photos[:12])
    overlapping = picture("most.jpg", *photos[3:])
    small = picture("small.png", *photos[1:3])
    towards = picture("towards.png", photos[0], whole)
    found = groups_of(whole, overlapping, small, towards, *photos[:4])
    assert found == [0, 0, 1, 2, 2, 1, 1, -1]


def test_a_jpeg_holds_the_sources_of_any_average():
    for number in range(5000):
        Path(f"{number}.txt").write_text(str(number))
    files = sorted(Path().glob("*.txt"))
    assert len(read_sources(picture("mean.jpg", *files[:1000]))) == 1000
    assert len(read_sources(picture("mean.jpg", *files))) == 3500


def test_reading_decodes_no_pixel_and_passes_over_bad_files():
    made = picture("made.png", picture("photo.png"))
    whole = made.read_bytes()
    made.write_bytes(whole[: whole.index(b"IDAT") + 4])
    Path("text.png").write_text("no picture")
    assert groups_of("photo.png", made, "text.png", "missing.png") == [0, 0, -1, -1]


def test_manifests_of_0_2_0_are_followed_through_a_chain_and_after_a_move():
    photos = [picture(f"lab/photos/{name}.jpg") for name in "ab"]
    for name in ("prepared/a", "prepared/b", "out/a_+1", "out/a_-1", "out/deep/b_+1"):
        picture(f"lab/{name}.png")
    manifest("lab/prepared/manifest.csv", [[f"photos/{n}.jpg", f"prepared/{n}.png"] for n in "ab"])
    made = ["out/a_+1.png", "out/a_-1.png", "out/deep/b_+1.png"]
    rows = [[f"prepared/{Path(file).name[0]}.png", file] for file in made]
    manifest("lab/out/manifest.csv", rows)
    assert groups_of(*photos, *(f"lab/{file}" for file in made)) == [0, 1, 0, 0, 1]
    shutil.move("lab/out", "moved")
    assert groups_of(*(file.replace("out", "moved") for file in made)) == [0, 0, 1]
    beside = shutil.copy("lab/prepared/b.png", "moved")
    assert groups_of("moved/a_+1.png", "moved/deep/b_+1.png", beside) == [0, 1, 1]


def test_the_tables_of_a_morph_an_average_and_a_series_count_as_manifests():
    files = [picture(f"set/{name}.png") for name in ("m1", "m2", "mean", "s1", "s2", "other")]
    rows = [["x.jpg", "m1.png", "y.jpg"], ["x.jpg", "m2.png", "y.jpg"]]
    manifest("set/manifest.csv", rows, ["source", "file", "target"])
    manifest("set/mean.csv", [["y.jpg", "mean.png"], ["z.jpg", "mean.png"]])
    Path("set/s.csv").write_text("file,trait,identity_distance\ns1.png,a,0.1\ns2.png,a,0.2\n")
    assert groups_of(*files) == [0, 0, 0, 1, 1, -1]


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\xff\x00\xfe",
        b"id,age\n1,20\n",
        b"source,file\nscan.jpg,a.png\nscan.jpg,b.png\n",
        b"source,status,file\nCFD,ok,a.png\nCFD,ok,b.png\n",
        b"source,status\n\xff,\x00",
        b"file,trait\na.png,happy\nb.png,happy\n",
        b"source,status,file\n",
        b"source,status,file\na.png,ok,a.png\nb.png,ok,b.png\n",
    ],
)
def test_a_users_own_manifest_joins_nothing(content):
    files = [picture("a.png"), picture("b.png")]
    Path("manifest.csv").write_bytes(content)
    first, second = find_sources(files)
    assert not first & second


def test_an_edited_manifest_changes_the_study_and_plain_photos_keep_their_digest():
    names = [picture(f"set/{n}.png").name for n in range(2)]
    matches = pd.DataFrame({"face": names, "file": names, "status": "ok", "identity": ""})
    rows = matches.assign(sha256=[file_digest(Path("set", name)) for name in names])

    def state():
        plan = make_plan(StudyInfo("", "", images="set"), matches, 10)
        return plan["digests"]["all"], study_stamp({"images": "set"})

    states = [state()]
    assert states[0][0] == digest(rows.to_dict("records"))
    for other in ("x.jpg", "y.jpg"):
        manifest("set/manifest.csv", [["x.jpg", names[0]], [other, names[1]]])
        states.append(state())
    assert [len(set(column)) for column in zip(*states, strict=True)] == [3, 3]


def people_of(study):
    images = StudyImages(make_plan(study.info, study.matches, 100), Path("cache"))
    return list(known_people(study.info, study.matches.set_index("face")["identity"], images))


def study_of(name, files, **keys):
    noise(files).to_csv(f"{name}.csv", index=False)
    return load_study(name, StudySettings(images=name, ratings=f"{name}.csv", **keys), fewest=2)


def test_a_pool_joins_pictures_across_its_members():
    photos = [picture(f"plain/{n}.png") for n in range(3)]
    edits = [picture(f"edits/{n}.png", photos[2 - n]) for n in range(3)]
    members = [study_of("plain", photos), study_of("edits", edits)]
    pool = pool_studies("both", StudySettings(pool=["plain", "edits"]), members)
    assert people_of(pool) == [0, 1, 2, 2, 1, 0]


def test_sources_add_to_an_identity_and_only_morphs_can_be_parted():
    ann, bob, cy, di = (picture(f"{n}.png") for n in range(4))
    parents = {"a_1": [ann, bob], "b_1": [bob, cy], "c_1": [di], "d_1": [di], "d_2": [], "e_1": []}
    files = [picture(f"set/{name}.png", *made) for name, made in parents.items()]
    assert people_of(study_of("set", files, identity="^(.)_")) == [0, 0, 1, 1, 1, 2]
    assert people_of(study_of("set", files, lookalikes=False)) == [0, 0, 1, 1, 2, 3]
    parted = study_of("set", files, identity="^(.)_", lookalikes=False)
    assert people_of(parted) == [0, 1, 2, 2, 2, 3]


def test_a_fit_keeps_sources_in_one_fold_and_its_model_knows_their_kin(caplog, monkeypatch):
    """Each picture shows another drawn face, so that only its digest can give it away."""
    rng = np.random.default_rng(3)
    faces = (draw_face(sample_face(rng), size=200) for _ in range(40))
    photos = [picture("new/source.png", pixels=next(faces))]
    photos += [picture(f"photos/{n}.png") for n in range(1, 11)]
    made = [picture(f"set/{n}.png", photos[n // 2], pixels=next(faces)) for n in range(22)]
    plain = picture("set/22.png", pixels=next(faces))
    keys = {"lookalikes": False, "method": "geometry-ridge"}
    spy = Mock(wraps=fitting.fit_sample)
    monkeypatch.setattr(fitting, "fit_sample", spy)
    fitted = socialcore.fit("set", noise([*made, plain]), **keys)
    folds = spy.call_args.args[0].folds
    assert list(folds[:22:2]) == list(folds[1:22:2])
    assert "made from the same photo stay together in every split, which leaves 12" in caplog.text

    fitted.save("model.npz")
    picture("new/sibling.png", photos[3], pixels=next(faces))
    picture("new/child.png", plain, pixels=next(faces))
    for number in range(6):
        picture(f"new/other{number}.png", pixels=next(faces))
    table = socialcore.check("new", noise(sorted(Path("new").iterdir())), model="model.npz")
    assert table["faces"].tolist() == [6]

    for file in made:
        picture(str(file), *photos[:2], pixels=np.asarray(Image.open(file)))
    with pytest.raises(SocialcoreError, match=r"leaves 2 people.* `lookalikes: false`"):
        socialcore.fit("set", noise([*made, plain]), **keys)


def test_a_task_shows_one_version_of_a_face_and_its_copies_keep_the_groups():
    ann, bob, cy = (picture(f"in/{name}.png") for name in ("ann", "bob", "cy"))
    for name, made in {"1": [ann], "2": [ann], "3": [bob, cy], "4": [cy], "5": []}.items():
        picture(f"set/{name}.png", *made)
    faces = list_faces("set", None)
    assert list(faces["person"]) == ["1.png", "1.png", "3.png", "3.png", "5.png"]
    assert list_faces("set", "none")["person"].is_unique
    assert list_faces(["set/1.png", "set/2.png"], None)["person"].is_unique

    codes = copy_for_the_web(list_faces("set", "none"), Path("web"))
    copies = [Path("web", f"{code}.jpg") for code in codes]
    assert groups_of(*copies, ann) == [0, 0, 1, 1, 2, 0]
    exifs = [Image.open(copy).info["exif"] for copy in copies]
    assert exifs[0] == exifs[1]
    assert exifs[2] == exifs[3]
    assert len(set(map(len, exifs))) == 1
    with pytest.raises(SocialcoreError, match="no such file"):
        copy_for_the_web(list_faces(["set", "absent.png"], None), Path("other"))


def test_select_takes_one_version_of_a_face():
    photos = [picture(f"in/{n}.png") for n in range(4)]
    files = [picture(f"set/{n}.png", photos[n]).name for n in range(4)]
    files.append(picture("set/4.png", photos[0]).name)
    table = pd.DataFrame({"face": files, "happy": [1, 3, 4, 6, 7]})
    chosen = socialcore.select([table], "happy", 1, images="set")
    assert sorted(chosen.faces["happy"]) == [1, 6]
    chosen = socialcore.select([table], "happy", 1, images="set", identity="none")
    assert sorted(chosen.faces["happy"]) == [1, 7]


def test_score_counts_each_photo_once_with_its_edits_and_shows_flags(drawings, demo_model_file):
    ann = picture("set/ann_1.png", pixels=drawings[0])
    bob = picture("set/bob_1.png", pixels=np.asarray(Image.fromarray(drawings[1]).reduce(4)))
    picture("set/renamed.png", ann, pixels=drawings[2])
    picture("set/mix_1.png", ann, bob, pixels=drawings[3])
    arguments = ["score", "set", str(ann.absolute()), "--model", str(demo_model_file)]
    plain = CliRunner().invoke(app, arguments, catch_exceptions=False)
    result = CliRunner().invoke(app, [*arguments, "--identity", "^(.+)_"], catch_exceptions=False)
    table = pd.read_csv(io.StringIO(result.stdout), index_col="identity")
    assert table["photos"].to_dict() == {"ann": 2, "bob": 1, "mix": 1}
    flag = next(line for line in plain.stderr.splitlines() if "bob_1.png is flagged" in line)
    assert flag in result.stderr


def test_strangers_whom_one_transform_made_alike_stay_apart(real_data):
    photos = sorted((real_data / "london" / "neutral_front").glob("*.jpg"))
    made = socialcore.transform(photos[50:66], photos[20], photos[21], "out", by=[-1, 1])
    fitted = socialcore.fit("out", noise(made["file"]), method="dlib_descriptor")
    assert len(fitted.predictions) == 32
    assert fitted.accuracy["pearson_low"].item() <= 0
