rule learn_editor:
    input:
        plan=PLAN,
        rated=[OUT.info, OUT.faces, OUT.ratings, OUT.groups],
        predicted=ask(RUN.ready_predictions),
    output:
        editor=OUT.editor,
    log:
        OUT.log("learn_editor"),
    conda:
        ENV
    resources:
        mem_mb=1500,
        runtime=30,
    params:
        step=step("visualisation.learn_editor"),
        images=IMAGES,
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))


rule portray_traits:
    input:
        plan=PLAN,
        ratings=OUT.ratings,
        geometry=OUT.features("geometry"),
        editor=OUT.editor,
    output:
        averages=directory(OUT.visualisation("averages")),
        measures=[OUT.visualisation("measures.csv"), OUT.visualisation("measures.png")],
        shapes=[OUT.visualisation("shapes.csv"), OUT.visualisation("shapes.png")],
        section=OUT.section("traits"),
        record=OUT.run("traits"),
    log:
        OUT.log("portray_traits"),
    conda:
        ENV
    resources:
        mem_mb=lambda wildcards, input: int(1500 + 2 * megabytes(input)),
        runtime=30,
    params:
        step=step("visualisation.portray_traits"),
        settings=config_keys("visualisation", "average_of"),
        images=IMAGES,
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))


rule draw_units:
    input:
        rated=RATED,
        matrix=OUT.features("{features}"),
    output:
        units=OUT.visualisation("units/{features}.csv"),
        figure=OUT.visualisation("units/{features}.png"),
        pictures=directory(OUT.visualisation("units/{features}")),
        section=OUT.section("units-{features}"),
        record=OUT.run("units-{features}"),
    log:
        OUT.log("draw_units/{features}"),
    conda:
        NETWORK_ENV
    threads: HALF_THE_CORES
    resources:
        mem_mb=lambda wildcards, input: int(3000 + 3 * megabytes(input)),
        runtime=120,
        gpu=GPUS,
    params:
        **DEVICE,
        step=step("visualisation.draw_units"),
        settings=config_keys("visualisation", "units", "steps", "seed"),
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))
