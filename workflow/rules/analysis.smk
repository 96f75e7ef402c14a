rule analyse_raters:
    input:
        study=rules.check_study.output.summary,
        faces=rules.list_faces.output.faces,
        ratings=rules.check_study.output.ratings,
        trials=rules.check_study.output.trials,
    output:
        consistency=f"{OUT}/analysis/consistency.csv",
        trait_correlations=f"{OUT}/analysis/trait_correlations.csv",
        components=f"{OUT}/analysis/components.csv",
    log:
        f"{LOGS}/analyse_raters.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        step=step("analysis.analyse_raters"),
        settings=config.get("analysis", {}),
    script:
        "../scripts/run_step.py"


rule analyse_fits:
    """Every fit in one job, since paired differences need the same resamples."""
    input:
        study=rules.check_study.output.summary,
        faces=rules.list_faces.output.faces,
        ratings=rules.check_study.output.ratings,
        trials=rules.check_study.output.trials,
        groups=rules.check_study.output.groups,
        folds=rules.assign_folds.output.folds,
        predictions=each_fit(rules.fit_models.output.predictions),
    output:
        accuracy=f"{OUT}/analysis/accuracy.csv",
        differences=f"{OUT}/analysis/differences.csv",
        people=f"{OUT}/analysis/people.csv",
        audit=f"{OUT}/analysis/audit.csv",
        covariates=f"{OUT}/analysis/covariates.csv",
    log:
        f"{LOGS}/analyse_fits.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=3000,
        runtime=30,
    params:
        step=step("analysis.analyse_fits"),
        headline=HEADLINE,
        settings=config.get("analysis", {}),
    script:
        "../scripts/run_step.py"
