"""Recognising a rating file's layout."""

from pathlib import Path

from socialcore.config.study import TableSettings
from socialcore.studies.answers import Answers
from socialcore.studies.plain import read_plain
from socialcore.studies.sheets import read_table


def read_answers(path: Path, settings: TableSettings) -> Answers:
    return read_plain(read_table(path, settings), settings)
