"""Make the API reference from the public names' docstrings.

python docs/write_api.py > docs/api.md
"""

import inspect
import re

import socialcore

_HEAD = """\
# API reference

Every public name of `socialcore`, from its docstring. [From Python and R](python.md) has a worked
example.
"""


def reference() -> str:
    """The whole page, with functions before classes."""
    names = [name for name in socialcore.__all__ if not name.startswith("_")]
    entries = [_HEAD]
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
    print(reference(), end="")
