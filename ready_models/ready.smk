# The files that the package ships. Copy them to socialcore/ready/.
MODELS = {shipped.model.name: name for name, shipped in SHIPPED.items()}
CARDS = {shipped.card.name: name for name, shipped in SHIPPED.items()}


rule make_ready_model:
    input:
        plan=PLAN,
        rated=[OUT.info, OUT.faces, OUT.ratings],
    output:
        model=OUT.ready("{file}"),
    log:
        OUT.log("make_ready_model/{file}"),
    wildcard_constraints:
        study="omi",
        file="|".join(MODELS),
    conda:
        NETWORK_ENV
    threads: HALF_THE_CORES
    resources:
        mem_mb=8000,
        runtime=240,
        gpu=GPUS,
    params:
        **DEVICE,
        step=step("ready.make_ready_model"),
        name=ask(lambda file: MODELS[file]),
        recipe=ask(lambda file: str(SHIPPED[MODELS[file]])),
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))


rule learn_ready_editor:
    input:
        plan=PLAN,
        rated=[OUT.info, OUT.faces, OUT.ratings],
        model=SHIPPED["ready-2"].model,
    output:
        editor=OUT.ready(SHIPPED["ready-2"].editor.name),
    log:
        OUT.log("learn_ready_editor"),
    wildcard_constraints:
        study="omi",
    conda:
        NETWORK_ENV
    threads: HALF_THE_CORES
    resources:
        mem_mb=3000,
        runtime=60,
        gpu=GPUS,
    params:
        **DEVICE,
        step=step("ready.learn_ready_editor"),
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))


rule write_model_card:
    input:
        model=ask(lambda study, file: RUN.folder(study).ready(SHIPPED[CARDS[file]].model.name)),
        tests=REAL_PHOTOGRAPHS,
    output:
        card=OUT.ready("{file}"),
    log:
        OUT.log("write_model_card/{file}"),
    wildcard_constraints:
        study="omi",
        file="|".join(CARDS),
    conda:
        ENV
    resources:
        mem_mb=1000,
        runtime=5,
    params:
        step=step("ready.write_model_card"),
        name=ask(lambda file: CARDS[file]),
        wording=WORDING,
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))


rule describe_omi_faces:
    input:
        matrix=OUT.features("dlib_descriptor"),
    output:
        descriptors=OUT.ready(OMI_FACES.name),
    log:
        OUT.log("describe_omi_faces"),
    conda:
        ENV
    resources:
        mem_mb=1000,
        runtime=5,
    params:
        step=step("ready.describe_omi_faces"),
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))
