"""`socialcore init` and `run`."""

import gc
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
from socialcore.workflow.project import command, move_read_only_cache, require

if TYPE_CHECKING:
    from socialcore.config.study import TableSettings

_HEADER = "# docs/workflow.md describes every key. Those that are not here keep their defaults.\n"
_EXAMPLE = """
study: demo  # change it to your own

studies:
  demo: {source: demo}  # drawn faces and simulated raters
  # mine:
  #   images: faces/
  #   ratings: ratings.csv
"""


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
        _show_and_add_study(target, study, keys)
        typer.echo(f"\n{verb} {target}. If that reading is right,{there} type:", err=True)
    elif keys or study != "mine":
        raise SocialcoreError("A study needs both --images and --ratings.")
    elif target.exists():
        raise SocialcoreError(f"{target} exists already, and is left as it is.")
    else:
        write_text(target, _HEADER + _EXAMPLE)
        typer.echo(f"Wrote {target}. Add your study to it, then{there} type:", err=True)
    typer.echo(f"  {command('run')}", err=True)


def _show_and_add_study(target: Path, name: str, keys: dict[str, Any]) -> None:
    require("jsonschema", "ruamel")
    from socialcore.config.study import StudySettings
    from socialcore.studies.study import load_study
    from socialcore.studies.summary import summarise
    from socialcore.workflow.config_file import add_study
    from socialcore.workflow.validate import STUDY_NAME

    if not re.fullmatch(STUDY_NAME, name):
        raise SocialcoreError(f"--study: the name {name!r} must be of letters, digits, _ and -.")
    study = load_study(name, StudySettings(**keys))
    typer.echo(summarise(study), err=True)
    if study.info.traits == ["rating"] and "trait" not in keys:
        typer.echo("To name the trait, type this again with, say, --trait attractive.", err=True)
    add_study(target, name, keys, _HEADER)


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
    require("snakemake")
    move_read_only_cache()
    from socialcore.workflow.commands import warm_up_launcher

    if not details:
        warm_up_launcher()
    gc.disable()  # collecting is a third of its import, and finds nothing
    from snakemake.cli import main
    from snakemake_interface_logger_plugins.registry import LoggerPluginRegistry

    from socialcore.workflow import display

    gc.freeze()
    gc.enable()
    # As a package of that name, every other workflow in this environment would import it too.
    LoggerPluginRegistry().register_plugin("snakemake_logger_plugin_socialcore", display)
    logger = [] if details else ["--logger", "socialcore"]
    main([*logger, "--snakefile", str(WORKFLOW / "Snakefile"), "--cores", "all", *given])
