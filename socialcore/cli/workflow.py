"""`socialcore init` and `run`."""

import gc
import os
import re
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from socialcore.cli.table_options import with_table_options
from socialcore.config.defaults import WORKFLOW
from socialcore.errors import SocialcoreError
from socialcore.files import write_text
from socialcore.workflow.logs import QUIET
from socialcore.workflow.project import command, require

if TYPE_CHECKING:
    from socialcore.config.study import TableSettings

_CONFIG = """\
# docs/workflow.md describes every key. Those that are not here keep their defaults.

study: demo  # change it to your own

studies:
  demo: {source: demo}  # drawn faces and simulated raters
  # mine:
  #   images: faces/
  #   ratings: ratings.csv
"""
_START = re.sub(r"(?m)^  .*\n", "", _CONFIG)  # without its examples


@with_table_options
def init(
    settings: "TableSettings",
    folder: Annotated[Path, Argument(help="Where to write it.")] = Path(),
    images: Annotated[Path | None, Option(help="The folder of face images.")] = None,
    ratings: Annotated[Path | None, Option(help="The rating table.")] = None,
    study: Annotated[str, Option(help="The study's name.")] = "mine",
    groups: Annotated[Path | None, Option(help="A table of each face's sex, age, etc.")] = None,
    identity: Annotated[
        str | None, Option(help="Who is in each image: a column, or a pattern over file names.")
    ] = None,
) -> None:
    """Write a config.yaml. With images and ratings, show how they are read, and add them to it."""
    target = folder / "config.yaml"
    given = {"images": images, "ratings": ratings, "groups": groups, "identity": identity}
    keys = {key: str(value) for key, value in given.items() if value}
    keys |= settings.model_dump(mode="json", exclude_defaults=True)
    there = "" if folder.resolve() == Path.cwd() else f" in {folder}"
    if images and ratings:
        verb = "Added the study to" if target.exists() else "Wrote"
        _add_study(target, study, keys)
        typer.echo(f"\n{verb} {target}. If that reading is right,{there} type:", err=True)
    elif keys or study != "mine":
        raise SocialcoreError("A study needs both --images and --ratings.")
    elif target.exists():
        raise SocialcoreError(f"{target} exists already, and is left as it is.")
    else:
        write_text(target, _CONFIG)
        typer.echo(f"Wrote {target}. Add your study to it, then{there} type:", err=True)
    typer.echo(f"  {command('run')}", err=True)


def _add_study(target: Path, name: str, keys: dict[str, Any]) -> None:
    require("jsonschema")
    import yaml

    from socialcore.cli.config_file import with_study
    from socialcore.config.study import StudySettings
    from socialcore.studies.locate import PATH_KEYS
    from socialcore.studies.study import load_study
    from socialcore.studies.summary import summarise
    from socialcore.workflow.validate import STUDY_NAME

    if not re.fullmatch(STUDY_NAME, name):
        raise SocialcoreError(f"--study: the name {name!r} must be of letters, digits, _ and -.")
    study = load_study(name, StudySettings(**keys))
    typer.echo(summarise(study), err=True)
    if study.info.traits == ["rating"] and "trait" not in keys:
        typer.echo("To name the trait, type this again with, say, --trait attractive.", err=True)
    for key in keys.keys() & PATH_KEYS:  # the run starts from the config's folder
        if not Path(keys[key]).expanduser().is_absolute():
            keys[key] = os.path.relpath(Path(keys[key]).absolute(), target.parent.resolve())
    # Or the defaults' study of this name would lend its keys, and the run would read otherwise.
    built_in = yaml.safe_load((WORKFLOW / "config.yaml").read_bytes())["studies"].get(name, {})
    keys |= {key: None for key in built_in if key not in keys}
    try:
        text = target.read_bytes().decode() if target.exists() else _START
    except UnicodeDecodeError:
        raise SocialcoreError(f"{target} is not UTF-8 text, and is left as it is.") from None
    write_text(target.resolve(), with_study(text, name, keys))


def run(
    context: typer.Context,
    details: Annotated[bool, Option("--details", help="Show Snakemake's own output.")] = False,
) -> None:
    """Run the workflow in this folder. Other options and targets go to Snakemake; -h lists them."""
    if find_spec("fcntl") is None:
        raise SocialcoreError(
            "The workflow needs Linux or macOS. On Windows, run it inside WSL: "
            "https://learn.microsoft.com/windows/wsl/install. Scoring photos works without it."
        )
    given = list(context.args)
    if "--" in sys.argv:  # which the parser takes out, and Snakemake needs
        given.insert(len(given) - len(sys.argv[sys.argv.index("--") + 1 :]), "--")
    os.environ[QUIET] = "1"
    if details or {"--verbose", "--debug-dag"} & set(given):
        del os.environ[QUIET]
    require("snakemake")
    gc.disable()  # collecting is a third of its import, and finds nothing
    from snakemake.cli import main

    gc.freeze()
    gc.enable()
    main(["--snakefile", str(WORKFLOW / "Snakefile"), "--cores", "all", *given])
