TARGETS.append(f"{WORK}/tracked.json")


rule track_fits:
    """The only writer to MLflow. It runs where Snakemake does, since SQLite is unsafe on NFS."""
    input:
        models=each_fit(rules.fit_models.output.model),
        runs=each_of(RUNS),
        _trait_models=each_fit(rules.fit_models.output.trait_models),
        _predictions=each_fit(rules.fit_models.output.predictions),
        _scores=each_fit(rules.fit_models.output.scores),
    output:
        done=f"{WORK}/tracked.json",
    log:
        f"{LOGS}/track_fits.log",
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=2000,
        runtime=60,
    params:
        step=step("tracking.track_fits"),
        uri=tracking_uri(Path(RESULTS)),
    script:
        "../scripts/run_step.py"
