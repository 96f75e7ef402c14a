TRAINED_NAMES = "|".join(name for name, record in NETWORKS.items() if record.trained_here)

_sets = [name for fit in FITS for name in parse_fit(fit, config).feature_sets]
for network in dict.fromkeys(map(network_to_train, _sets + SWEPT * config["paper"])):
    if network:
        SECTIONS.append(f"{WORK}/sections/train-{network}.json")
        RUNS.append(f"{WORK}/runs/train-{network}.json")


rule find_training_faces:
    input:
        plan=plan_file,
        _views=lambda wildcards: study_files(wildcards) if uses_demo_views(wildcards.study) else [],
    output:
        photos=f"{WORK}/training/photos.json",
    log:
        f"{LOGS}/find_training_faces.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=2000,
        runtime=120,
    params:
        step=step("training_photos.find_training_faces"),
        title=lambda wildcards: training_source(wildcards.study)["title"],
        folders=lambda wildcards: training_source(wildcards.study)["folders"],
        identity=lambda wildcards: training_source(wildcards.study)["identity"],
        _stamp=training_stamp,
    script:
        "../scripts/run_step.py"


rule train_network:
    input:
        photos=rules.find_training_faces.output.photos,
    output:
        weights=f"{OUT}/networks/{{network}}.safetensors",
        summary=f"{OUT}/networks/{{network}}.json",
    log:
        f"{LOGS}/train_network/{{network}}.log",
    wildcard_constraints:
        network=TRAINED_NAMES,
    conda:
        NETWORK_ENV
    threads: HALF_THE_CORES
    resources:
        mem_mb=3000,
        runtime=120,
        gpu=GPUS,
    params:
        step=step("networks.train_network"),
        name="{network}",
        steps=lambda wildcards: TRAINING["steps"][wildcards.network],
        seed=TRAINING["seed"],
        device=config["device"],
        _code=code_digest("socialcore.features.trained_networks"),
    script:
        "../scripts/run_step.py"


rule describe_network:
    input:
        plan=plan_file,
        trained=trained_files,
    output:
        section=f"{WORK}/sections/train-{{network}}.json",
        record=f"{WORK}/runs/train-{{network}}.json",
    log:
        f"{LOGS}/describe_network/{{network}}.log",
    wildcard_constraints:
        network=TRAINED_NAMES,
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=1000,
        runtime=5,
    params:
        step=step("paper_results.describe_network"),
        name="{network}",
        obstacle=lambda wildcards: training_obstacle(wildcards.study, wildcards.network),
        _images=planned,
    script:
        "../scripts/run_step.py"
