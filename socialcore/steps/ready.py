"""The ready model: `fusion` on OMI, less the guesses at protected characteristics."""

from pathlib import Path

from socialcore.files import atomic, write_text
from socialcore.models.card import model_card
from socialcore.models.file import read_model, write_model
from socialcore.models.wording import PROTECTED_TRAITS
from socialcore.tables import read_table


def make_ready_model(fusion: Path, transfer: Path, model: Path, card: Path) -> None:
    whole = read_model(fusion)
    ready = whole.select([trait for trait in whole.traits if trait not in PROTECTED_TRAITS])
    with atomic(model) as scratch:
        write_model(scratch, ready)
    london = read_table(transfer).set_index(["features", "trait"]).loc["fusion", "attractive"]
    write_text(card, model_card(ready, london))
