rule sweep_layers:
    """All of a network's layers from one pass. Only their scores are kept."""
    input:
        plan=PLAN,
        rated=RATED,
        weights=ask(PAPER.sweep_weights),
    output:
        scores=OUT.swept_network("{features}"),
    log:
        OUT.log("sweep_layers/{features}"),
    conda:
        NETWORK_ENV
    threads: HALF_THE_CORES
    resources:
        mem_mb=ask(lambda study: 3000 + 2 * len(RUN.plan(study)["rows"])),
        runtime=480,
        gpu=GPUS,
    params:
        **DEVICE,
        step=step("sweep.sweep_layers"),
        recipe=ask(RUN.recipe),
        obstacle=ask(PAPER.why_not_swept),
        settings=ask(PAPER.sweep_settings),
        seed=SEED,
        code=ask(RUN.feature_code),
        images=IMAGES,
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))


rule score_baseline:
    input:
        rated=RATED,
        matrix=OUT.features("{features}"),
    output:
        scores=OUT.swept_baseline("{features}"),
    log:
        OUT.log("score_baseline/{features}"),
    conda:
        ENV
    resources:
        mem_mb=memory_to_fit,
        runtime=120,
    params:
        step=step("sweep.score_baseline"),
        repeats=config["sweep"]["repeats"],
        seed=SEED,
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))


rule compare_networks:
    input:
        swept=ask(PAPER.sweep_files),
    output:
        tables=[OUT.sweep(name) for name in ("layers", "networks", "families")],
        section=OUT.section("sweep"),
        record=OUT.run("sweep"),
    log:
        OUT.log("compare_networks"),
    conda:
        ENV
    resources:
        mem_mb=1000,
        runtime=5,
    params:
        step=step("sweep.compare_networks"),
        repeats=config["sweep"]["repeats"],
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))
