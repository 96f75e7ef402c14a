for other in config.get("transfer", {}):
    SECTIONS.append(f"{WORK}/sections/transfer-{other}.json")
    RUNS.append(f"{WORK}/runs/transfer-{other}.json")


rule measure_transfer:
    """Score another study's faces with this study's models, which never saw them."""
    input:
        study=rules.check_study.output.summary,
        other=f"{RESULTS}/{{other}}/work/study.json",
        faces=f"{RESULTS}/{{other}}/faces.csv",
        ratings=f"{RESULTS}/{{other}}/ratings.csv",
        models=transfer_models,
        features=transfer_features,
    output:
        scores=f"{OUT}/transfer/{{other}}.csv",
        section=f"{WORK}/sections/transfer-{{other}}.json",
        record=f"{WORK}/runs/transfer-{{other}}.json",
    log:
        f"{LOGS}/measure_transfer/{{other}}.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory_for(2),
        runtime=30,
    params:
        step=step("transfer.measure_transfer"),
        traits=lambda wildcards: config.get("transfer", {}).get(wildcards.other, {}),
    script:
        "../scripts/run_step.py"
