"""Drawing the top units of each trait's model."""

from pathlib import Path

from socialcore.config.visualisation import VisualisationSettings
from socialcore.errors import SocialcoreError
from socialcore.impressions.units import Ascent, top_units
from socialcore.models.file import read_model
from socialcore.models.wording import describe_recipe
from socialcore.report.sections import write_section
from socialcore.report.visualisation import units_section
from socialcore.steps.visualisation import write_picture
from socialcore.tables import write_table
from socialcore.tracking.run_record import RunRecord, write_record


def draw_units(
    *,
    model: Path,
    settings: VisualisationSettings,
    device: str,
    units: Path,
    figure: Path,
    pictures: Path,
    section: Path,
    record: Path,
) -> None:
    fitted = read_model(model)
    (block,), simulated = fitted.blocks, fitted.study["simulated"]
    if block.recipe.kind != "network":
        raise SocialcoreError(
            f"{block.name} has no units to draw. Set `visualisation.features` to a network's set."
        )
    ascent = Ascent(block.recipe, device)
    table = top_units(block.weights, ascent.channels, fitted.traits, settings.units)
    drawn = ascent.draw(table["unit"].tolist(), settings.steps, settings.seed)
    table["response_to_noise"] = [drawn[unit].start for unit in table["unit"]]
    table["response"] = [drawn[unit].end for unit in table["unit"]]
    write_table(units, table)
    for unit, picture in drawn.items():
        write_picture(pictures / f"{unit}.png", picture.pixels, simulated=False)
    by_trait = dict(list(table.groupby("trait", sort=False)))
    strips = {trait: [drawn[u].pixels for u in rows["unit"]] for trait, rows in by_trait.items()}
    part = units_section(block.name, describe_recipe(block.recipe), strips)
    write_section(section, part)
    write_picture(figure, part.panels[0].png, simulated)
    children = [
        RunRecord(
            f"{block.name} units: {trait}",
            {"features": block.name, "trait": trait, "units": rows["unit"].tolist()},
            {"unit_response": float(rows["response"].mean())},
            [f"visualisation/units/{block.name}/{unit}.png" for unit in rows["unit"]],
        )
        for trait, rows in by_trait.items()
    ]
    params = settings.model_dump(include={"units", "steps", "seed"}) | {"features": block.name}
    files = [f"visualisation/units/{path.name}" for path in (units, figure)]
    metrics = {"units_drawn": len(drawn), "unit_response": float(table["response"].mean())}
    write_record(record, RunRecord(f"{block.name} units", params, metrics, files, children))
