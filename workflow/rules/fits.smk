TARGETS.append(f"{OUT}/metrics.csv")


rule assign_folds:
    input:
        faces=rules.list_faces.output.faces,
    output:
        folds=f"{WORK}/folds.csv",
    log:
        f"{LOGS}/assign_folds.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=1000,
        runtime=5,
    params:
        step=step("fits.assign_folds"),
        evaluation=config["evaluation"],
    script:
        "../scripts/run_step.py"


rule fit_models:
    """Every trait in one job, since they share each split's decomposition."""
    input:
        study=rules.check_study.output.summary,
        faces=rules.list_faces.output.faces,
        ratings=rules.check_study.output.ratings,
        folds=rules.assign_folds.output.folds,
        features=fit_features,
    output:
        model=f"{OUT}/models/{{fit}}.npz",
        trait_models=f"{WORK}/models/{{fit}}.zip",
        predictions=f"{OUT}/predictions/{{fit}}.csv",
        scores=f"{WORK}/scores/{{fit}}.csv",
        description=f"{WORK}/fits/{{fit}}.json",
    log:
        f"{LOGS}/fit_models/{{fit}}.log",
    wildcard_constraints:
        fit=f"fusion-accurate|{FEATURES_NAME}(?:-ridge)?",
    conda:
        ENV
    threads: HALF_THE_CORES
    resources:
        mem_mb=memory_for(3),
        runtime=480,
    params:
        step=step("fits.fit_models"),
        name="{fit}",
        method=lambda wildcards: parse_fit(wildcards.fit, config).method,
        evaluation=config["evaluation"],
    script:
        "../scripts/run_step.py"


rule export_model:
    input:
        models=f"{WORK}/models/{{fit}}.zip",
    output:
        model=f"{OUT}/models/{{fit}}/{{trait}}.npz",
    log:
        f"{LOGS}/export_model/{{fit}}/{{trait}}.log",
    localrule: True
    threads: 1
    resources:
        mem_mb=100,
        runtime=1,
    run:
        export_model(Path(input.models), Path(output.model))


rule gather_metrics:
    input:
        scores=each_fit(rules.fit_models.output.scores),
    output:
        metrics=f"{OUT}/metrics.csv",
    log:
        f"{LOGS}/gather_metrics.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=1000,
        runtime=5,
    params:
        step=step("metrics.gather_metrics"),
    script:
        "../scripts/run_step.py"


rule trace_learning_curve:
    input:
        faces=rules.list_faces.output.faces,
        ratings=rules.check_study.output.ratings,
        folds=rules.assign_folds.output.folds,
        features=collect(
            rules.gather_features.output.matrix, features=config["features"], allow_missing=True
        ),
        predictions=f"{OUT}/predictions/{HEADLINE}.csv",
    output:
        curve=f"{OUT}/analysis/learning_curve.csv",
    log:
        f"{LOGS}/trace_learning_curve.log",
    conda:
        ENV
    threads: HALF_THE_CORES
    resources:
        mem_mb=memory_for(3),
        runtime=240,
    params:
        step=step("fits.trace_learning_curve"),
        name=HEADLINE,
    script:
        "../scripts/run_step.py"
