rule analyse_raters:
    input:
        rated=RATED,
        trials=OUT.trials,
        norms=OUT.norms,
    output:
        tables=[OUT.analysis(name) for name in ("consistency", "trait_correlations", "components")],
        variance=OUT.analysis("variance"),
    log:
        OUT.log("analyse_raters"),
    conda:
        ENV
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        step=step("analysis.analyse_raters"),
        settings=ANALYSIS,
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))


rule analyse_fits:
    """Every fit in one job, since paired differences need the same resamples."""
    input:
        rated=RATED,
        trials=OUT.trials,
        norms=OUT.norms,
        groups=OUT.groups,
        raters=OUT.raters,
        folds=OUT.folds,
        metrics=OUT.metrics,
        choice=ask(RUN.ready_choice),
        predictions=ask(RUN.prediction_files),
    output:
        of_fits=[OUT.analysis(name) for name in ("accuracy", "differences", "people")],
        of_groups=[OUT.analysis(name) for name in ("audit", "covariates", "within_groups")],
        of_raters=[OUT.analysis(name) for name in ("rater_groups", "rater_group_pairs")],
    log:
        OUT.log("analyse_fits"),
    conda:
        ENV
    resources:
        mem_mb=3000,
        runtime=30,
    params:
        step=step("analysis.analyse_fits"),
        headline=ask(RUN.headline_fit),
        settings=ANALYSIS,
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))


rule plan_ratings:
    input:
        consistency=OUT.analysis("consistency"),
        curve=OUT.analysis("learning_curve"),
    output:
        table=OUT.analysis("planning"),
    log:
        OUT.log("plan_ratings"),
    conda:
        ENV
    resources:
        mem_mb=1000,
        runtime=15,
    params:
        step=step("analysis.plan_ratings"),
        settings=config.get("analysis", {}),
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))
