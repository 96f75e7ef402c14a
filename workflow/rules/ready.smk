rule make_ready_model:
    """The model that the package ships, and its card. Copy both to socialcore/ready/."""
    input:
        fusion=f"{RESULTS}/omi/models/fusion.npz",
        transfer=f"{RESULTS}/omi/transfer/london.csv",
    output:
        model=f"{RESULTS}/omi/ready/omi-fusion.npz",
        card=f"{RESULTS}/omi/ready/MODEL_CARD.md",
    log:
        f"{RESULTS}/omi/logs/make_ready_model.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=1000,
        runtime=5,
    params:
        step=step("ready.make_ready_model"),
    script:
        "../scripts/run_step.py"
