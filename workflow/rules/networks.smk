rule find_training_faces:
    input:
        plan=PLAN,
        views=ask(PAPER.demo_views),
    output:
        photos=OUT.training_photos,
    log:
        OUT.log("find_training_faces"),
    conda:
        ENV
    resources:
        mem_mb=2000,
        runtime=120,
    params:
        step=step("networks.find_training_faces"),
        source=ask(PAPER.training_photos),
        stamp=ask(PAPER.photos_stamp),
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))


rule train_network:
    input:
        photos=OUT.training_photos,
    output:
        weights=OUT.weights("{network}"),
        summary=OUT.training("{network}"),
    log:
        OUT.log("train_network/{network}"),
    conda:
        NETWORK_ENV
    threads: HALF_THE_CORES
    resources:
        mem_mb=3000,
        runtime=120,
        gpu=GPUS,
    params:
        step=step("networks.train_network"),
        trainer=ask(PAPER.trainer),
        device=config["device"],
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))


rule describe_network:
    input:
        plan=PLAN,
        trained=ask(PAPER.training_summary),
    output:
        section=OUT.section("train-{network}"),
        record=OUT.run("train-{network}"),
    log:
        OUT.log("describe_network/{network}"),
    conda:
        ENV
    resources:
        mem_mb=1000,
        runtime=5,
    params:
        step=step("networks.describe_network"),
        obstacle=ask(PAPER.why_untrainable),
        images=IMAGES,
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))
