rule finetune_network:
    """A fit like those of fit_models. If stopped, it resumes from work/checkpoints/."""
    input:
        plan=PLAN,
        rated=RATED,
        folds=OUT.folds,
        matrix=OUT.features("{features}"),
    output:
        model=OUT.model("{features}-finetuned"),
        predictions=OUT.predictions("{features}-finetuned"),
        scores=OUT.scores("{features}-finetuned"),
        tuned=OUT.weights("{features}-finetuned"),
        comparison=OUT.tuning("{features}"),
        history=OUT.tuning_history("{features}"),
    log:
        OUT.log("finetune_network/{features}"),
    conda:
        NETWORK_ENV
    threads: HALF_THE_CORES
    resources:
        mem_mb=lambda wildcards, input: int(3000 + 6 * megabytes(input)),
        runtime=720,
        gpu=GPUS,
    params:
        **DEVICE,
        step=step("finetune.finetune_network"),
        settings={**config.get("finetune", {}), "features": None},
        seed=SEED,
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))


rule describe_finetuning:
    input:
        comparison=rules.finetune_network.output.comparison,
        history=rules.finetune_network.output.history,
    output:
        section=OUT.section("finetune-{features}"),
        record=OUT.run("finetune-{features}"),
    log:
        OUT.log("describe_finetuning/{features}"),
    conda:
        ENV
    resources:
        mem_mb=1000,
        runtime=5,
    params:
        step=step("finetune.describe_finetuning"),
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))
