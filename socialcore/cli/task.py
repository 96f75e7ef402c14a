"""`socialcore task`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import socialcore
from socialcore.cli.options import PhotosArgument, show
from socialcore.cli.stimuli import arguments
from socialcore.common.errors import SocialcoreError
from socialcore.common.messages import say


def task(
    photos: PhotosArgument,
    traits: Annotated[
        list[str],
        Option(
            "--trait",
            help="Ask about this trait, as in 'How trustworthy does this face look?' You can "
            "repeat this option.",
        ),
    ],
    output: Annotated[Path, Option(help="Write the experiment to this new folder.")],
    design: Annotated[
        str, Option(help="Use rate to show one face at a time, or choose to show pairs.")
    ] = "rate",
    scale: Annotated[
        tuple[int, int] | None,
        Option(help="Give the lowest and the highest rating, within 0 to 10. The default is 1 7."),
    ] = None,
    faces_each: Annotated[int, Option(help="Give each participant at most this many faces.")] = 120,
    traits_each: Annotated[
        int | None, Option(help="Give each participant at most this many traits.")
    ] = None,
    identity: Annotated[
        str | None,
        Option(
            help="Show a participant only one photo of each person. Give a regular expression "
            "that finds the person in a file's name, or a manifest. With none, every "
            "picture is shown."
        ),
    ] = None,
    exposure: Annotated[
        int | None,
        Option(
            help="Show each face for this many milliseconds, after a fixation cross. A busy "
            "device can take longer, which the data record."
        ),
    ] = None,
    ask: Annotated[
        list[str] | None,
        Option(
            help="Ask the participant for their age or gender, or write your own question as "
            "'COLUMN: QUESTION=OPTION|OPTION'. You can repeat this option."
        ),
    ] = None,
    repeats: Annotated[float, Option(help="Show this share of the faces twice.")] = 0.1,
    checks: Annotated[
        int,
        Option(
            help="Put this many attention checks in each block. With pairs, a guess passes half "
            "of them, so use several."
        ),
    ] = 1,
    consent: Annotated[
        Path | None, Option(help="Take the consent page from this text file.")
    ] = None,
    instructions: Annotated[
        Path | None, Option(help="Take the instructions from this text file.")
    ] = None,
    id_parameter: Annotated[
        str | None,
        Option(
            help="Read the participant's id from this parameter of the link. By default, "
            "participant, PROLIFIC_PID and other usual names are tried."
        ),
    ] = None,
    host: Annotated[str | None, Option(help="Store the answers with datapipe or jatos.")] = None,
    experiment_id: Annotated[
        str | None, Option(help="Give the experiment's id on DataPipe.")
    ] = None,
    send_to: Annotated[
        str | None,
        Option(
            help="Post the answers to this URL, in place of downloading them. With --host "
            "datapipe, this names the /api/data/ of another DataPipe server."
        ),
    ] = None,
    finish_url: Annotated[
        str | None, Option(help="Send the participant to this URL once their answers are stored.")
    ] = None,
    jspsych: Annotated[
        Path | None, Option(help="Use the jsPsych that npm installed in this folder.")
    ] = None,
) -> None:
    """Write a rating experiment that runs in a browser, from disk or online."""
    given = arguments(locals() | {"consent": _text(consent), "instructions": _text(instructions)})
    from socialcore.task.hosts import JATOS_ARCHIVE

    show(socialcore.write_task(**given))
    if host == "jatos":
        say(f"Import {output / JATOS_ARCHIVE} into JATOS.")
    else:
        say(f"Open {output / 'index.html'} in a browser.")
    if not consent:
        say("Its consent page is a draft. Give your own with --consent.")


def _text(file: Path | None) -> str | None:
    if file is None:
        return None
    if not (file.is_file() and file.read_bytes().strip()):
        raise SocialcoreError(f"{file} is missing or empty. Name a text file that holds the page.")
    try:
        return file.read_text(encoding="utf-8-sig")
    except UnicodeError as error:
        raise SocialcoreError(f"{file} is not plain text in UTF-8. Save it as that.") from error
