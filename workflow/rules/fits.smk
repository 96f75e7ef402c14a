# From features and ratings to models, their held-out predictions, and the fit to use.


checkpoint choose_fits:
    """See if the ready model can be used. It has seen OMI's ratings, so not for those photos."""
    input:
        **SAMPLE,
        recipes=lambda w: [
            OUT / f"work/recipes/{name}.json" for name in RUN.feature_sets(w.study, "informed")
        ],
    output:
        choice=OUT / "work/ready.json",
    log:
        OUT / "logs/choose_fits.log",
    conda:
        ENV
    resources:
        mem_mb=1000,
        runtime=5,
    params:
        prior=lambda w: RUN.prior(w.study, "informed"),
        needed=config.get("champion") == "informed",
        code=CODE["fits"],
    script:
        "../scripts/choose_fits.py"


rule fit_models:
    """Fit every trait in one job, since they share each split's decomposition.

    `prior` names the model in socialcore/ready/ that the fit starts from, if it does.
    """
    input:
        **SAMPLE,
        matrices=lambda w: matrices(w.study, w.fit),
    output:
        model=OUT / "models/{fit}.npz",
        predictions=report(OUT / "predictions/{fit}.csv", category="Predictions"),
        standardised=OUT / "predictions/standardised/{fit}.csv",
        scores=OUT / "work/scores/{fit}.csv",
    log:
        OUT / "logs/fit_models/{fit}.log",
    wildcard_constraints:
        fit="|".join(f for f in fit_names(config["feature_sets"]) if method_of(f).solver),
    conda:
        ENV
    threads: HALF_THE_CORES
    resources:
        mem_mb=memory_to_fit,
        runtime=480,
    params:
        prior=lambda w: RUN.prior(w.study, w.fit),
        evaluation=config["evaluation"],
        code=CODE["fits"],
    script:
        "../scripts/fit_models.py"


rule export_model:
    """Take one trait's model out of a fit's."""
    input:
        whole=OUT / "models/{fit}.npz",
    output:
        model=OUT / "models/{fit}/{trait}.npz",
    log:
        OUT / "logs/export_model/{fit}/{trait}.log",
    priority: -1  # nothing waits for it
    localrule: True
    conda:
        ENV
    resources:
        mem_mb=1000,
        runtime=5,
    script:
        "../scripts/export_model.py"


rule predict_ready:
    """Score the study's faces with the ready model, which has seen none of its ratings."""
    input:
        **SAMPLE,
        matrices=lambda w: matrices(w.study, "informed"),
    output:
        scores=report(OUT / "predictions/ready.csv", category="Predictions"),
    log:
        OUT / "logs/predict_ready.log",
    conda:
        ENV
    resources:
        mem_mb=2000,
        runtime=5,
    params:
        prior=lambda w: RUN.prior(w.study, "informed"),
        code=CODE["fits"],
    script:
        "../scripts/predict_ready.py"


rule gather_metrics:
    """Put the fits' scores in one table, and choose the fit to use for each trait.

    While an earlier run's fits or traits lie beside these, models/OUT_OF_DATE.txt lists them.
    """
    input:
        **SAMPLE,
        scores=each_fit(OUT / "work/scores/{fit}.csv"),
        standardised=each_fit(OUT / "predictions/standardised/{fit}.csv"),
    output:
        metrics=report(OUT / "metrics.csv", category="Accuracy"),
        champions=report(OUT / "champions.csv", category="Accuracy"),
    log:
        OUT / "logs/gather_metrics.log",
    conda:
        ENV
    resources:
        mem_mb=1000,
        runtime=5,
    params:
        candidates=lambda w: RUN.candidates(w.study, fits(w)),
        settings=ANALYSIS,
        code=CODE["analysis"],
    script:
        "../scripts/gather_metrics.py"


rule measure_transfer:
    """Score another study's faces with this study's models."""
    input:
        **of_study(SAMPLE, "{other}", "other/"),
        info=OUT / "work/study.json",
        descriptors=OUT / "features/dlib_descriptor.npz",
        models=lambda w: [OUT / f"models/{fit}.npz" for fit in transfer_fits(w)],
        other_descriptors=RESULTS / "{other}/features/dlib_descriptor.npz",
        other_matrices=lambda w: matrices(w.study, *transfer_fits(w), folder=RESULTS / w.other),
    output:
        scores=report(OUT / "transfer/{other}.csv", category="Accuracy"),
        section=OUT / "work/sections/transfer-{other}.json",
        run=OUT / "work/runs/transfer-{other}.json",
    log:
        OUT / "logs/measure_transfer/{other}.log",
    conda:
        ENV
    resources:
        mem_mb=memory(1500, 2),
        runtime=30,
    params:
        traits=lambda w: config.get("transfer", {}).get(w.other, {}),
        code=CODE["report"],
    script:
        "../scripts/measure_transfer.py"
