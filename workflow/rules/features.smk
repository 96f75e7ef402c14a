rule resolve_recipe:
    input:
        weights=ask(RUN.weight_files),
    output:
        recipe=OUT.recipe("{features}"),
    log:
        OUT.log("resolve_recipe/{features}"),
    localrule: True
    conda:
        ENV
    resources:
        mem_mb=1000,
        runtime=60,
    params:
        step=step("features.resolve_recipe"),
        settings=ask(RUN.recipe),
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))


rule extract_features:
    input:
        plan=PLAN,
        recipe=rules.resolve_recipe.output.recipe,
        faces=rules.find_faces.output.done,
    output:
        done=OUT.feature_shard("{features}", "{shard}"),
    log:
        OUT.log("extract_features/{features}/{shard}"),
    priority: 1
    conda:
        NETWORK_ENV
    threads: ask(threads_to_extract)
    resources:
        mem_mb=3000,
        runtime=120,
        gpu=ask(lambda features: GPUS if RUN.is_network(features) else 0),
    params:
        step=step("features.extract_features"),
        code=ask(RUN.feature_code),
        device=config["device"],
        precision=ask(lambda features: RUN.is_network(features) and DEVICE["precision"]),
        images=IMAGES,
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))


rule gather_features:
    input:
        plan=PLAN,
        recipe=rules.resolve_recipe.output.recipe,
        faces=OUT.faces,
        shards=ask(RUN.shard_files),
    output:
        matrix=OUT.features("{features}"),
    log:
        OUT.log("gather_features/{features}"),
    conda:
        ENV
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        step=step("features.gather_features"),
        code=ask(RUN.feature_code),
        device=config["device"],
        images=IMAGES,
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))
