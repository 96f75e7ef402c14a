# What is made from a study and its fits: the analyses, the editor, the report, and MLflow's runs.

ANALYSES = [
    "consistency",
    "variance",
    "trait_correlations",
    "components",
    "accuracy",
    "differences",
    "people",
    "audit",
    "within_groups",
    "covariates",
    "rater_groups",
    "rater_group_pairs",
    "cues",
    "cue_shares",
    "errors",
]


rule measure_faces:
    """Take the named measures of each face, such as fWHR, for the report's cues."""
    input:
        plan=photo_plan,
        faces=OUT / "faces.csv",
    output:
        measures=report(OUT / "analysis/measures.csv", category="Analysis"),
    log:
        OUT / "logs/measure_faces.log",
    conda:
        ENV
    resources:
        mem_mb=1500,
        runtime=60,
    params:
        cache=CACHE,
        digest=images_digest,
        code=CODE["editor"],
    script:
        "../scripts/measure_faces.py"


rule analyse_study:
    """Analyse the raters and every fit in one job, since paired differences need the same resamples."""
    input:
        **(STUDY | SAMPLE),
        predictions=each_fit(OUT / "predictions/{fit}.csv"),
        standardised=each_fit(OUT / "predictions/standardised/{fit}.csv"),
        ready=ready_choice,
        ready_scores=ready_scores,
        measures=OUT / "analysis/measures.csv",
    output:
        tables=[report(OUT / f"analysis/{name}.csv", category="Analysis") for name in ANALYSES],
    log:
        OUT / "logs/analyse_study.log",
    conda:
        ENV
    resources:
        mem_mb=3000,
        runtime=30,
    params:
        headline=headline,
        settings=ANALYSIS,
        code=CODE["analysis"],
    script:
        "../scripts/analyse_study.py"


rule trace_learning_curve:
    """Refit on fewer faces, and forecast what more faces or raters would do."""
    input:
        **SAMPLE,
        matrices=lambda w: matrices(w.study, headline(w)),
        standardised=lambda w: OUT / f"predictions/standardised/{headline(w)}.csv",
        consistency=OUT / "analysis/consistency.csv",
    output:
        curve=report(OUT / "analysis/learning_curve.csv", category="Analysis"),
        planning=report(OUT / "analysis/planning.csv", category="Analysis"),
    log:
        OUT / "logs/trace_learning_curve.log",
    conda:
        ENV
    threads: HALF_THE_CORES
    resources:
        mem_mb=memory_to_fit,
        runtime=240,
    params:
        fit=headline,
        prior=lambda w: RUN.prior(w.study, headline(w)),
        settings=ANALYSIS,
        code=CODE["analysis"],
    script:
        "../scripts/trace_learning_curve.py"


rule compare_pooled:
    """Refit a pool on each of its studies alone, and without each."""
    input:
        **SAMPLE,
        matrices=lambda w: matrices(w.study, headline(w)),
        standardised=lambda w: OUT / f"predictions/standardised/{headline(w)}.csv",
    output:
        table=report(OUT / "analysis/pooling.csv", category="Analysis"),
    log:
        OUT / "logs/compare_pooled.log",
    conda:
        ENV
    threads: HALF_THE_CORES
    resources:
        mem_mb=memory_to_fit,
        runtime=240,
    params:
        fit=headline,
        prior=lambda w: RUN.prior(w.study, headline(w)),
        settings=ANALYSIS,
        code=CODE["analysis"],
    script:
        "../scripts/compare_pooled.py"


rule learn_editor:
    """Learn how shape and skin change with each trait, for `socialcore edit`."""
    input:
        **SAMPLE,
        groups=OUT / "work/groups.csv",
        ready_scores=ready_scores,
    output:
        editor=OUT / "editor.npz",
    log:
        OUT / "logs/learn_editor.log",
    priority: -1  # nothing waits for it
    conda:
        ENV
    resources:
        mem_mb=1500,
        runtime=30,
    params:
        cache=CACHE,
        code=CODE["editor"],
    script:
        "../scripts/learn_editor.py"


rule write_report:
    """Write the study's one self-contained page."""
    input:
        **(STUDY | SAMPLE),
        notes=OUT / "work/face_notes.json",
        ready=ready_choice,
        metrics=OUT / "metrics.csv",
        champions=OUT / "champions.csv",
        models=each_fit(OUT / "models/{fit}.npz"),
        predictions=lambda w: OUT / f"predictions/{headline(w)}.csv",
        analyses=[*rules.analyse_study.output, *rules.trace_learning_curve.output],
        pooling=pooling_table,
        sections=each_experiment(OUT / "work/sections/{experiment}.json"),
    output:
        page=report(OUT / "report.html", category="Report"),
        figure=report(OUT / "figures/accuracy.png", category="Accuracy"),
        record=update(OUT / "figures/.drawn"),  # of the figures whose names vary
    log:
        OUT / "logs/write_report.log",
    conda:
        ENV
    resources:
        mem_mb=2000,
        runtime=15,
    params:
        headline=headline,
        named=bool(config.get("champion")),
        analysis=ANALYSIS,
        settings=config.get("report", {}),
        code=CODE["report"],
    script:
        "../scripts/write_report.py"


rule note_origin:
    """Note the whole config and the git commits that made these fits, for their MLflow runs."""
    input:
        folds=OUT / "work/folds.csv",
        models=each_fit(OUT / "models/{fit}.npz"),
        report=OUT / "report.html",
    output:
        origin=OUT / "work/origin.json",
    log:
        OUT / "logs/note_origin.log",
    localrule: True
    conda:
        ENV
    resources:
        mem_mb=500,
        runtime=5,
    params:
        config=json.dumps(config, sort_keys=True),
        code=CODE["report"],
    script:
        "../scripts/note_origin.py"


rule track_fits:
    """Log each fit as an MLflow run and a registered model, and settle which are the champions.

    It is the only writer to the store, and runs where Snakemake does, since SQLite is unsafe on NFS.
    The store is no output, since it keeps the history of every run. It also gets the files that
    the `runs` name, and the code that scores. A shared store knows the study by work/project.txt.
    """
    input:
        info=OUT / "work/study.json",
        plan=OUT / "work/plan.json",
        ratings=OUT / "ratings.csv",
        people=OUT / "work/people.csv",
        folds=OUT / "work/folds.csv",
        origin=OUT / "work/origin.json",
        notes=OUT / "work/face_notes.json",
        accuracy=OUT / "analysis/accuracy.csv",
        consistency=OUT / "analysis/consistency.csv",
        report=OUT / "report.html",
        champions=OUT / "champions.csv",
        scores=[OUT / "metrics.csv"],
        models=each_fit(OUT / "models/{fit}.npz"),
        predictions=each_fit(OUT / "predictions/{fit}.csv"),
        standardised=each_fit(OUT / "predictions/standardised/{fit}.csv"),
        ready=ready_scores,
        runs=each_experiment(OUT / "work/runs/{experiment}.json"),
    output:
        listing=OUT / "work/tracked.json",
    log:
        OUT / "logs/track_fits.log",
    localrule: True
    conda:
        ENV
    resources:
        mem_mb=2000,
        runtime=60,
    params:
        store=os.environ.get("MLFLOW_TRACKING_URI") or str(RESULTS.absolute()),
        code=CODE["report"],
    script:
        "../scripts/track_fits.py"
