"""Write the three pages of reference from the code: python docs/write_reference.py"""

import inspect
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml
from typer.main import get_command

import socialcore
from socialcore.cli import app
from socialcore.common.config import with_defaults
from socialcore.common.settings import Config

_API = """\
# Python API

This page is made from the docstrings. [Use Python or R](python.md) has a worked example.
"""
_COMMANDS = """\
# Commands

This page is made from each command's `--help`. Type `./run socialcore` before a command's name.
"""
_SETTINGS = """\
# Settings

This page is made from the definition of `config.yaml`. Paths start from the folder in which you
run the workflow, and an unknown key is an error. [The workflow](workflow.md) has examples.
"""
# Each section's title, its part of the schema, and where its keys stand in config.yaml.
_SECTIONS = [
    ("The run", "Config", ""),
    ("A study", "StudySettings", "studies.NAME"),
    ("A study's columns", "Columns", "studies.NAME.columns"),
    ("Screening raters", "Screening", "studies.NAME.screening"),
    ("A feature set", "Recipe", "feature_sets.NAME"),
    ("A part of a feature set", "Part", "feature_sets.NAME.parts"),
    ("A folder to score", "CorpusSettings", "score.NAME"),
    ("Testing the fits", "EvaluationSettings", "evaluation"),
    ("The analyses", "AnalysisSettings", "analysis"),
    ("The report", "ReportSettings", "report"),
    ("The sweep", "SweepSettings", "sweep"),
    ("Training networks", "TrainingSettings", "training"),
    ("The length of training", "Steps", "training.steps"),
    ("Fine-tuning", "FinetuneSettings", "finetune"),
    ("Pictures of each trait", "VisualisationSettings", "visualisation"),
    ("The simulated study", "DemoSettings", "demo"),
]


def pages() -> dict[str, str]:
    """Return the text of each page, by its file's name."""
    return {"api.md": api(), "commands.md": commands(), "config.md": settings()}


def commands() -> str:
    """Return the page of commands. The options for rating files are listed only once."""
    known: Any = get_command(app).commands
    of_tables = set.intersection(*(_names(known[name]) for name in ("ratings", "check", "init")))
    of_tables.remove("images")
    parts = [_COMMANDS]
    for name, command in known.items():
        is_listed = name != "ratings" and of_tables <= _names(command)
        rows = [_option(p) for p in command.params if not (is_listed and p.name in of_tables)]
        parts += [f"## {name}\n", f"{inspect.cleandoc(command.help)}\n", _table("Option", rows)]
        if is_listed:
            parts.append("It also takes the options of [`ratings`](#ratings) for reading a file.\n")
    return "\n".join(parts)


def _names(command: Any) -> set[str]:
    return {parameter.name for parameter in command.params}


def _option(parameter: Any) -> tuple[str, object, str]:
    is_option = parameter.opts[0].startswith("-")
    name = (
        ", ".join(parameter.opts + parameter.secondary_opts)
        if is_option
        else parameter.name.upper()
    )
    return name, parameter.default or None, parameter.help


def settings() -> str:
    """Return the page of settings. A key that only holds further keys has its own section."""
    schema = Config.model_json_schema()
    schemas = schema["$defs"] | {"Config": schema}
    parts = [_SETTINGS]
    for title, name, place in _SECTIONS:
        defaults = with_defaults({})
        for key in filter(None, place.split(".")):
            defaults = defaults.get(key, {})
        rows = [
            (key, defaults.get(key, about.get("default")), about["description"])
            for key, about in schemas[name]["properties"].items()
            if "$ref" not in about
        ]
        where = (
            f"These keys stand under `{place}`.\n" if place else "These keys stand at the top.\n"
        )
        parts += [f"## {title}\n", where, _table("Key", rows)]
    return "\n".join(parts)


def _table(heading: str, rows: Iterable[tuple[str, object, str]]) -> str:
    lines = [f"| {heading} | Default | Meaning |", "| --- | --- | --- |"]
    for name, default, meaning in rows:
        text = " ".join(meaning.split()).replace("|", "&#124;")
        lines.append(f"| `{name}` | {_shown(default)} | {text} |")
    return "\n".join(lines) + "\n"


def _shown(default: object) -> str:
    """Return a default as it is typed, unless it is empty or too long for a table."""
    if default in (None, []) or isinstance(default, dict):
        return ""
    plain = str(default) if isinstance(default, Path) else default
    text = yaml.safe_dump([plain], default_flow_style=True, width=1000).strip()[1:-1]
    return f"`{text}`" if len(text) < 40 else "See `config.yaml`."


def api() -> str:
    """Return the page of public names, with functions before classes."""
    names = [name for name in socialcore.__all__ if not name.startswith("_")]
    entries = [_API]
    for name in sorted(names, key=lambda name: (name[0].isupper(), name)):
        entries.append(_entry("##", name, value := getattr(socialcore, name)))
        for member, method in vars(value).items():
            documented = inspect.isfunction(method) and "\n" in (method.__doc__ or "")
            if inspect.isclass(value) and (documented or member in ("stream", "save", "plot")):
                entries.append(_entry("###", f"{name}.{member}", method))
    return "\n".join(entries)


def _entry(level: str, name: str, value: object) -> str:
    summary, *sections = re.split(r"\n\n(\w[\w ]*)\n-+\n", inspect.getdoc(value) or "")
    parts = [f"{level} `{name}{_arguments(value)}`", summary]
    for title, text in zip(sections[::2], sections[1::2], strict=True):
        if title == "Examples":
            parts.append(f"```pycon\n{text}\n```")
        else:
            parts.append(f"**{title}**\n\n" + "\n".join(map(_item, re.split(r"\n(?=\S)", text))))
    return "\n\n".join(parts) + "\n"


def _item(text: str) -> str:
    """`name : type` and its indented description, as an item of a list."""
    head, _, description = text.partition("\n")
    name, _, kind = head.partition(" : ")
    label = f"- `{name}` ({kind})" if kind else f"- `{name}`"
    return f"{label}: {' '.join(description.split())}" if description else label


def _arguments(value: object) -> str:
    if not inspect.isfunction(value):
        return ""
    parameters = inspect.signature(value).parameters.values()
    plain = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return str(inspect.Signature(plain))


if __name__ == "__main__":
    for file, text in pages().items():
        Path(__file__).with_name(file).write_text(text, encoding="utf-8")
