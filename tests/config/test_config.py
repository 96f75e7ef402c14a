import re
import tomllib
from pathlib import Path

import pytest
import yaml

from socialcore.common.errors import SocialcoreError
from socialcore.common.files import slugs
from socialcore.common.settings import Config, schema_text
from socialcore.common.study_settings import StudySettings
from socialcore.workflow.config import SCHEMA, checked_config
from socialcore.workflow.run import Run

ROOT = Path(__file__).parents[2]
TABLE = {"t": {"kind": "table", "file": "t.csv"}}


@pytest.fixture
def config():
    return yaml.safe_load((ROOT / "config.yaml").read_text())


def test_the_schema_follows_the_definition(config):
    assert SCHEMA.read_text() == schema_text(), "regenerate it: see common/settings.py"
    assert checked_config({}) == config
    assert Config.model_validate(config).features == ["siglip2", "siglip2_large"]


def test_a_top_level_features_beats_a_studys_own_which_beats_the_default(config):
    run = Run(config)
    assert run.requested_fits("london") == ["siglip2", "siglip2_large", "fusion", "informed"]
    assert run.prior("london", "informed") == "ready-3"
    assert run.prior("demo", "informed") == "ready-2"
    assert "siglip2_large" not in run.feature_sets("demo", *run.requested_fits("demo"))
    assert run.feature_sets("omi", "fusion") == config["studies"]["omi"]["features"]
    assert len(run.features("omi")) == 5
    assert run.settings("omi") == {"source": "omi"}  # or other features would read it again
    for chosen in (["siglip2"], ["geometry"]):
        assert Run(config | {"features": chosen}).feature_sets("omi", "fusion") == chosen


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"feature": []}, "Did you mean 'features'"),
        ({"evaluation": {"repeat": 3}}, "evaluation: unknown key 'repeat'. Did you mean 'repeats'"),
        ({"evaluation": {"repeats": 0}}, "evaluation.repeats"),
        ({"study": "OMI"}, "Did you mean 'omi'"),
        ({"features": ["geometri"]}, "Did you mean 'geometry'"),
        ({"studies": {"demo": {"source": "demo", "features": ["pixel"]}}}, "mean 'pixels'"),
        ({"fits": ["vit_base-rigde"]}, "Did you mean 'vit_base-ridge'"),
        ({"champion": "geometri"}, "champion: unknown fit 'geometri'. Did you mean 'geometry'"),
        ({"champion": ""}, "champion: unknown fit"),
        ({"feature_sets": {"t": {"kind": "table"}}}, "feature_sets.t: A table of features has"),
        ({"feature_sets": {"t": {"file": "t.csv"}}}, "`kind: table`, `file` and no other key"),
        ({"feature_sets": {"t": TABLE["t"] | {"pool": 2}}}, "and no other key"),
        ({"feature_sets": TABLE, "champion": "t-ridge"}, "'t-ridge' cannot score a photo"),
        (
            {"feature_sets": TABLE, "features": ["t", "pixels"], "champion": "fusion"},
            "cannot score",
        ),
        (
            {"feature_sets": TABLE, "features": ["t"], "transfer": {"omi": {}}},
            "can be computed from the other",
        ),
        ({"study": 2024}, "Put it in quotes"),
        ({"studies": {"demo": {"source": "demo", "screening": {"same": 1}}}}, "unknown key 'same'"),
        ({"studies": {"../x": {"source": "demo"}}}, "letters, digits"),
        ({"transfer": {"demo": {}}}, "faces they were fitted on"),
        ({"score": {"../x": "photos"}}, "score: '../x'"),
        ({"score": {"x": {"images": "photos", "modle": "m"}}}, "Did you mean 'model'"),
        ({"score": {"x": {"model": "m"}}}, "'images' is a required"),
        ({"score": {"x": "photos"}, "studies": {"scores": {"source": "demo"}}}, "rename"),
    ],
)
def test_a_fault_is_named(config, change, message):
    with pytest.raises(SocialcoreError, match=re.escape(message)):
        checked_config(change)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"images": "x"}, "both `images` and `ratings`"),
        ({"pool": ["a", "b"], "scale": [1, 7]}, "`scale` belongs to the studies"),
        ({"source": "demo", "reverse": {"a/b": True}}, "`reverse` belongs to the pool"),
    ],
)
def test_keys_that_do_not_go_together_are_named(entry, message):
    with pytest.raises(SocialcoreError, match=message):
        StudySettings.from_keys(entry)


def test_a_fit_that_uses_a_table_is_neither_transferred_nor_a_candidate():
    run = Run(checked_config({"feature_sets": TABLE, "features": ["t", "pixels"]}))
    fits = run.requested_fits("demo")
    assert fits == ["t", "pixels", "fusion"]
    assert run.transferable("demo", fits) == run.candidates("demo", fits) == ["pixels"]


def test_nested_command_line_values_are_parsed_where_text_is_wrong(config):
    config |= {"evaluation": {"repeats": "5"}, "report": {"photos": "true"}}
    config["studies"]["cfd"] |= {"exclude": ["001"], "scale": ["1", "9"]}
    config = checked_config(config)
    assert (config["evaluation"], config["report"]) == ({"repeats": 5}, {"photos": True})
    assert config["studies"]["cfd"] == {"source": "cfd", "exclude": ["001"], "scale": [1, 9]}


def test_trait_names_become_safe_and_stay_apart():
    traits = ["well-groomed", "a b", "a/b", "a.b", "a_b", "../x", "gêné", "gene", "信頼", "可愛"]
    traits += ["Calm", "calm", "nul", "x" * 300]
    names = slugs(traits)
    assert (names["well-groomed"], names["gene"]) == ("well-groomed", "gene")
    assert len({name.casefold() for name in names.values()}) == len(traits)
    assert all(re.fullmatch(r"[A-Za-z0-9][\w-]{0,59}", name) for name in names.values())


def test_the_environments_differ_only_in_their_build_of_torch():
    cpu, cuda = ((ROOT / "envs" / f"{name}.yaml").read_text() for name in ("cpu", "cuda"))
    (*conda, pip), (*cuda_conda, cuda_pip) = (
        yaml.safe_load(t)["dependencies"] for t in (cpu, cuda)
    )
    torch = [pin for pin in conda if "torch" in pin]
    wheels = [re.sub(r"(?:py)?(\w+)=(.+)=cpu\*", r"\1==\2+cu126", pin) for pin in torch]
    assert cuda_conda == [pin for pin in conda if pin not in torch]
    (index,) = (line for line in cuda_pip["pip"] if line.startswith("--extra-index-url"))
    assert index.endswith("/cu126")
    assert cuda_pip["pip"] == [*pip["pip"], index, *wheels]
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    assert f"- {extras['registry'][0]}\n" in cpu
