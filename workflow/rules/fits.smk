rule assign_folds:
    input:
        faces=OUT.faces,
        people=OUT.identities,
    output:
        folds=OUT.folds,
    log:
        OUT.log("assign_folds"),
    conda:
        ENV
    resources:
        mem_mb=1000,
        runtime=5,
    params:
        step=step("fits.assign_folds"),
        evaluation=config["evaluation"],
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))


checkpoint choose_fits:
    """The ready model has seen OMI's ratings, so a study of those photos goes without it."""
    input:
        rated=RATED,
        recipes=ask(
            lambda study: [*map(RUN.folder(study).recipe, RUN.feature_sets(study, "informed"))]
        ),
    output:
        choice=OUT.ready_choice,
    log:
        OUT.log("choose_fits"),
    conda:
        ENV
    resources:
        mem_mb=1000,
        runtime=5,
    params:
        step=step("fits.choose_fits"),
        task=ask(lambda study: RUN.fit_task(study, "informed")),
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))


rule predict_ready:
    input:
        rated=RATED,
        matrices=ask(lambda study: RUN.feature_files(study, "informed")),
    output:
        scores=OUT.predictions("ready"),
    log:
        OUT.log("predict_ready"),
    conda:
        ENV
    resources:
        mem_mb=2000,
        runtime=5,
    params:
        step=step("fits.predict_ready"),
        task=ask(lambda study: RUN.fit_task(study, "informed")),
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))


rule fit_models:
    """Every trait in one job, since they share each split's decomposition."""
    input:
        rated=RATED,
        folds=OUT.folds,
        matrices=ask(RUN.feature_files),
    output:
        model=OUT.model("{fit}"),
        predictions=OUT.predictions("{fit}"),
        scores=OUT.scores("{fit}"),
    log:
        OUT.log("fit_models/{fit}"),
    wildcard_constraints:
        fit=fit_pattern(own_rule=False),
    conda:
        ENV
    threads: HALF_THE_CORES
    resources:
        mem_mb=memory_to_fit,
        runtime=480,
    params:
        step=step("fits.fit_models"),
        task=ask(RUN.fit_task),
        evaluation=config["evaluation"],
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))


rule export_model:
    """A fit's job leaves each trait's file beside its own. This is for one that is asked for."""
    input:
        whole=OUT.model("{fit}"),
    output:
        model=OUT.trait_model("{fit}", "{trait}"),
    log:
        OUT.log("export_model/{fit}/{trait}"),
    localrule: True
    conda:
        ENV
    resources:
        mem_mb=1000,
        runtime=5,
    params:
        step=step("fits.export_model"),
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))


rule gather_metrics:
    input:
        rated=RATED,
        scores=each_fit(OUT.scores),
        predictions=each_fit(OUT.predictions),
    output:
        metrics=OUT.metrics,
        champions=OUT.champions,
    log:
        OUT.log("gather_metrics"),
    conda:
        ENV
    resources:
        mem_mb=1000,
        runtime=5,
    params:
        step=step("fits.gather_metrics"),
        fits=ask(RUN.fits),
        settings=ANALYSIS,
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))


rule trace_learning_curve:
    input:
        rated=RATED,
        folds=OUT.folds,
        matrices=ask(RUN.feature_files),
        predictions=ask(lambda study: RUN.folder(study).predictions(RUN.headline_fit(study))),
    output:
        curve=OUT.analysis("learning_curve"),
    log:
        OUT.log("trace_learning_curve"),
    conda:
        ENV
    threads: HALF_THE_CORES
    resources:
        mem_mb=memory_to_fit,
        runtime=240,
    params:
        step=step("fits.trace_learning_curve"),
        task=ask(RUN.fit_task),
        settings=ANALYSIS,
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))


use rule trace_learning_curve as compare_pooled with:
    output:
        table=OUT.analysis("pooling"),
    log:
        OUT.log("compare_pooled"),
    params:
        step=step("fits.compare_pooled"),
        task=ask(RUN.fit_task),
        settings=ANALYSIS,
