OTHER = RUN.folder("{other}")


rule measure_transfer:
    """Score another study's faces with this study's models."""
    input:
        info=OUT.info,
        theirs=[OTHER.info, OTHER.faces, OTHER.ratings],
        models_and_features=ask(RUN.transfer_files),
    output:
        scores=OUT.transfer("{other}"),
        section=OUT.section("transfer-{other}"),
        record=OUT.run("transfer-{other}"),
    log:
        OUT.log("measure_transfer/{other}"),
    conda:
        ENV
    resources:
        mem_mb=lambda wildcards, input: int(1500 + 2 * megabytes(input)),
        runtime=30,
    params:
        step=step("transfer.measure_transfer"),
        fits=ask(RUN.transfer_fits),
        traits=ask(lambda other: config.get("transfer", {}).get(other, {})),
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))
