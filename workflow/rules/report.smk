rule write_report:
    input:
        rated=RATED,
        face_notes=OUT.face_notes,
        dropped_raters=OUT.dropped_raters,
        trials=OUT.trials,
        groups=OUT.groups,
        raters=OUT.raters,
        folds=OUT.folds,
        metrics=OUT.metrics,
        models=each_fit(OUT.model),
        predictions=each_fit(OUT.predictions),
        analyses=[*rules.analyse_raters.output, *rules.analyse_fits.output],
        pooling=ask(RUN.pooling_files),
        choice=ask(RUN.ready_choice),
        curve=rules.trace_learning_curve.output.curve,
        planning=rules.plan_ratings.output.table,
        sections=ask(lambda study: [*map(RUN.folder(study).section, PAPER.experiments(study))]),
    output:
        page=OUT.report,
        figure=OUT.figure,
    log:
        OUT.log("write_report"),
    conda:
        ENV
    resources:
        mem_mb=2000,
        runtime=15,
    params:
        step=step("report.write_report"),
        headline=ask(RUN.headline_fit),
        analysis=ANALYSIS,
        settings=config.get("report", {}),
        wording=WORDING,
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))
