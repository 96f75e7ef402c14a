if config["paper"]:
    SECTIONS.append(f"{WORK}/sections/sweep.json")
    RUNS.append(f"{WORK}/runs/sweep.json")


rule sweep_layers:
    """All of a network's layers from one pass. Only their scores are kept."""
    input:
        plan=plan_file,
        faces=rules.list_faces.output.faces,
        ratings=rules.check_study.output.ratings,
        _weights=lambda wildcards: [] if sweep_obstacle(wildcards) else weights_files(wildcards),
    output:
        scores=f"{OUT}/sweep/networks/{{features}}.json",
    log:
        f"{LOGS}/sweep_layers/{{features}}.log",
    conda:
        NETWORK_ENV
    threads: HALF_THE_CORES
    resources:
        mem_mb=lambda wildcards: 3000 + 2 * len(plan_of(wildcards.study)["rows"]),
        runtime=480,
        gpu=GPUS,
    params:
        step=step("sweep.sweep_layers"),
        name="{features}",
        settings=recipe_of,
        obstacle=sweep_obstacle,
        layers=lambda wildcards: config["sweep"]["layers"].get(wildcards.features, []),
        max_values=config["sweep"]["max_values"],
        repeats=config["sweep"]["repeats"],
        seed=config["evaluation"].get("seed", 0),
        device=config["device"],
        _code=feature_code,
        _images=planned,
    script:
        "../scripts/run_step.py"


rule score_baseline:
    input:
        faces=rules.list_faces.output.faces,
        ratings=rules.check_study.output.ratings,
        matrix=rules.gather_features.output.matrix,
    output:
        scores=f"{OUT}/sweep/baselines/{{features}}.json",
    log:
        f"{LOGS}/score_baseline/{{features}}.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory_for(3),
        runtime=120,
    params:
        step=step("baselines.score_baseline"),
        repeats=config["sweep"]["repeats"],
        seed=config["evaluation"].get("seed", 0),
    script:
        "../scripts/run_step.py"


rule compare_networks:
    input:
        swept=swept_networks,
    output:
        layers=f"{OUT}/sweep/layers.csv",
        networks=f"{OUT}/sweep/networks.csv",
        families=f"{OUT}/sweep/families.csv",
        section=f"{WORK}/sections/sweep.json",
        record=f"{WORK}/runs/sweep.json",
    log:
        f"{LOGS}/compare_networks.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=1000,
        runtime=5,
    params:
        step=step("paper_results.compare_networks"),
    script:
        "../scripts/run_step.py"
