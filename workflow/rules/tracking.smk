rule track_fits:
    """The only writer to MLflow. It runs where Snakemake does, since SQLite is unsafe on NFS."""
    input:
        metrics=OUT.metrics,
        accuracy=OUT.analysis("accuracy"),
        models=each_fit(OUT.model),
        predictions=each_fit(OUT.predictions),
        runs=ask(lambda study: [*map(RUN.folder(study).run, PAPER.experiments(study))]),
    output:
        done=OUT.tracked,
    log:
        OUT.log("track_fits"),
    localrule: True
    conda:
        ENV
    resources:
        mem_mb=2000,
        runtime=60,
    params:
        step=step("tracking.track_fits"),
        uri=tracking_uri(RESULTS),
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))
