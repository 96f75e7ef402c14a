TARGETS.append(f"{OUT}/report.html")


rule write_report:
    input:
        study=rules.check_study.output.summary,
        faces=rules.list_faces.output.faces,
        face_notes=rules.find_lookalikes.output.notes,
        dropped_raters=rules.check_study.output.dropped_raters,
        ratings=rules.check_study.output.ratings,
        predictions=f"{OUT}/predictions/{HEADLINE}.csv",
        metrics=rules.gather_metrics.output.metrics,
        fits=each_fit(rules.fit_models.output.description),
        analyses=[
            *rules.analyse_raters.output,
            *rules.analyse_fits.output,
            rules.trace_learning_curve.output.curve,
        ],
        sections=each_of(SECTIONS),
    output:
        page=f"{OUT}/report.html",
        figure=f"{OUT}/figures/accuracy.png",
    log:
        f"{LOGS}/write_report.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=2000,
        runtime=15,
    params:
        step=step("report.write_report"),
        headline=HEADLINE,
        analysis=config.get("analysis", {}),
        settings=config.get("report", {}),
    script:
        "../scripts/run_step.py"
