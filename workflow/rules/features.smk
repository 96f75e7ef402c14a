rule resolve_recipe:
    input:
        _weights=weights_files,
    output:
        recipe=f"{WORK}/recipes/{{features}}.json",
    log:
        f"{LOGS}/resolve_recipe/{{features}}.log",
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=1000,
        runtime=60,
    params:
        step=step("recipes.resolve_recipe"),
        settings=recipe_of,
    script:
        "../scripts/run_step.py"


rule extract_features:
    input:
        plan=plan_file,
        recipe=rules.resolve_recipe.output.recipe,
        _faces=rules.find_faces.output.done,
    output:
        done=f"{WORK}/shards/features/{{features}}/{{shard}}.txt",
    log:
        f"{LOGS}/extract_features/{{features}}/{{shard}}.log",
    priority: 1
    conda:
        NETWORK_ENV
    threads: lambda wildcards: HALF_THE_CORES if is_network(wildcards) else 1
    resources:
        mem_mb=3000,
        runtime=120,
        gpu=lambda wildcards: GPUS * is_network(wildcards),
    params:
        step=step("features.extract_features"),
        shard="{shard}",
        code=feature_code,
        device=config["device"],
        _images=planned,
    script:
        "../scripts/run_step.py"


rule gather_features:
    input:
        plan=plan_file,
        recipe=rules.resolve_recipe.output.recipe,
        _faces=rules.list_faces.output.faces,
        _shards=each_shard(rules.extract_features.output.done),
    output:
        matrix=f"{OUT}/features/{{features}}.npz",
    log:
        f"{LOGS}/gather_features/{{features}}.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        step=step("features.gather_features"),
        code=feature_code,
        device=config["device"],
        _images=planned,
    script:
        "../scripts/run_step.py"
