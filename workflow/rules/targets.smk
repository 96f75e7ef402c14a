# The default target. Snakemake makes a deleted file again only if a target lists it, so this lists
# every file of docs/results.md.

from types import SimpleNamespace

from socialcore.common.files import slugs


def study_targets(w):
    names = ["ratings.csv", "faces.csv", "lookalikes.csv", "contact_sheets/001.jpg", "editor.npz"]
    names += ["metrics.csv", "champions.csv", "figures/accuracy.png", "work/tracked.json"]
    names += [f"features/{name}.npz" for name in ["dlib_descriptor", *RUN.features(w.study)]]
    analyses = [*rules.analyse_study.output, *rules.trace_learning_curve.output]
    return [OUT / name for name in names] + analyses + pooling_table(w) + demo_drawings(w)


def fit_targets(w):
    info = read_json(Path(checkpoints.check_study.get(study=w.study).output.info))
    names = ["predictions/{fit}.csv", "predictions/standardised/{fit}.csv", "models/{fit}.npz"]
    names += [f"models/{{fit}}/{trait}.npz" for trait in slugs(info["traits"]).values()]
    return (
        each_fit([OUT / name for name in names])(w) + matrices(w.study, *fits(w)) + ready_scores(w)
    )


def experiment_targets(w):
    def outputs(rule, **values):
        return expand(list(map(str, rule.output)), **values, allow_missing=True)

    trained = [network for network in RUN.trained(w.study) if not lack_of_pairs(w, network)]
    files = outputs(rules.train_network, network=trained)
    files += outputs(rules.finetune_network, features=RUN.tuned(w.study))
    files += outputs(rules.draw_units, features=RUN.drawn(w.study))
    files += outputs(rules.measure_transfer, other=list(config.get("transfer", {})))
    if config["paper"]:
        files += [*rules.compare_networks.output, *rules.portray_traits.output]
    return files


def of_this_study(targets):
    """Return an input function that gives these targets for the study that the config names."""
    return lambda _: [
        str(file).replace("{study}", study)
        for study in RUN.studies
        for file in targets(SimpleNamespace(study=study))
    ]


def main_targets(_):
    """Return what a plain run is for. The quiet display is told, for its last lines."""
    files = [str(RESULTS / study / "report.html") for study in RUN.studies]
    files += [str(RESULTS / SCORES / f"{corpus}.csv") for corpus in RUN.corpora]
    logger.info("", extra={"default_targets": files})
    return files
