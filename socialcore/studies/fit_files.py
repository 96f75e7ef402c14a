"""The files that a fit leaves in a results folder."""

from socialcore.common.files import slugs, write_text
from socialcore.common.tables import write_table
from socialcore.models.build import Outcome
from socialcore.models.file import write_model
from socialcore.models.methods import READY_ROW, preferred
from socialcore.studies.fitting import with_photos
from socialcore.studies.folder import StudyFolder


def write_fit(folder: StudyFolder, outcome: Outcome) -> None:
    """Write the model of each trait and of all traits, the predictions and the scores."""
    model, predictions, scores = outcome
    model = with_photos(model, folder)
    for trait, slug in slugs(model.traits).items():
        write_model(folder.trait_model(model.fit, slug), model.select([trait]))
    write_model(folder.model(model.fit), model)
    write_table(folder.predictions(model.fit), predictions.reset_index())
    table = scores.reset_index().assign(simulated=model.study["simulated"])
    table.insert(0, "features", model.fit)
    write_table(folder.scores(model.fit), table)


def list_out_of_date(folder: StudyFolder) -> None:
    """List the files of fits and traits that the last run did not have in OUT_OF_DATE.txt."""
    names = slugs(folder.study.traits).values()
    current = {folder.trait_model(fit, name) for fit in folder.fits for name in names}
    current |= {file(fit) for fit in folder.fits for file in (folder.model, folder.predictions)}
    found = [folder.model("*"), folder.trait_model("*", "*"), folder.predictions("*")]
    others = {file for name in folder.inside(*found) for file in folder.root.glob(name)} - current
    folder.out_of_date.unlink(missing_ok=True)
    if preferred(folder.fits):
        others.discard(folder.predictions(READY_ROW))
    if others:
        heading = (
            "These are of fits or traits that the last run did not have. They may be out of date."
        )
        write_text(folder.out_of_date, "\n".join([heading, *folder.inside(*sorted(others)), ""]))
