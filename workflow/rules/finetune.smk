FINETUNE = dict(config.get("finetune", {}))
_chosen = FINETUNE.pop("features", None)
if config["paper"]:
    FITS.append(f"{_chosen or default_to_tune()}-finetuned")

for method, sets in (parse_fit(fit, config) for fit in dict.fromkeys(FITS)):
    if method == "finetuned":
        SECTIONS.append(f"{WORK}/sections/finetune-{sets[0]}.json")
        RUNS.append(f"{WORK}/runs/finetune-{sets[0]}.json")


rule finetune_network:
    """A fit like those of fit_models. If stopped, it resumes from work/checkpoints/."""
    input:
        plan=plan_file,
        study=rules.check_study.output.summary,
        faces=rules.list_faces.output.faces,
        ratings=rules.check_study.output.ratings,
        folds=rules.assign_folds.output.folds,
        matrix=rules.gather_features.output.matrix,
    output:
        model=f"{OUT}/models/{{features}}-finetuned.npz",
        trait_models=f"{WORK}/models/{{features}}-finetuned.zip",
        predictions=f"{OUT}/predictions/{{features}}-finetuned.csv",
        scores=f"{WORK}/scores/{{features}}-finetuned.csv",
        description=f"{WORK}/fits/{{features}}-finetuned.json",
        tuned=f"{OUT}/networks/{{features}}-finetuned.safetensors",
        comparison=f"{OUT}/finetune/{{features}}.csv",
        history=f"{OUT}/finetune/{{features}}.json",
    log:
        f"{LOGS}/finetune_network/{{features}}.log",
    conda:
        NETWORK_ENV
    threads: HALF_THE_CORES
    resources:
        mem_mb=memory_for(6, base_mb=3000),
        runtime=720,
        gpu=GPUS,
    params:
        step=step("finetune.finetune_network"),
        settings=FINETUNE,
        seed=config["evaluation"].get("seed", 0),
        device=config["device"],
    script:
        "../scripts/run_step.py"


rule describe_finetuning:
    input:
        comparison=rules.finetune_network.output.comparison,
        history=rules.finetune_network.output.history,
    output:
        section=f"{WORK}/sections/finetune-{{features}}.json",
        record=f"{WORK}/runs/finetune-{{features}}.json",
    log:
        f"{LOGS}/describe_finetuning/{{features}}.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=1000,
        runtime=5,
    params:
        step=step("paper_results.describe_finetuning"),
    script:
        "../scripts/run_step.py"
