rule find_faces:
    input:
        plan=PLAN,
    output:
        done=OUT.face_shard("{shard}"),
    log:
        OUT.log("find_faces/{shard}"),
    conda:
        ENV
    resources:
        mem_mb=2000,
        runtime=60,
    params:
        step=step("faces.find_faces"),
        images=IMAGES,
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))


rule list_faces:
    input:
        plan=PLAN,
        shards=ask(RUN.shard_files),
    output:
        faces=OUT.faces,
    log:
        OUT.log("list_faces"),
    conda:
        ENV
    resources:
        mem_mb=1000,
        runtime=30,
    params:
        step=step("faces.list_faces"),
        images=IMAGES,
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))


rule draw_contact_sheets:
    """Landmarks on every face. It shows the photos, so it is kept apart from the report."""
    input:
        plan=PLAN,
        faces=OUT.faces,
    output:
        sheets=directory(OUT.contact_sheets),
    log:
        OUT.log("draw_contact_sheets"),
    conda:
        ENV
    resources:
        mem_mb=1000,
        runtime=30,
    params:
        step=step("faces.draw_contact_sheets"),
        images=IMAGES,
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))


rule find_lookalikes:
    input:
        plan=PLAN,
        info=OUT.info,
        faces=OUT.faces,
        descriptors=OUT.features("dlib_descriptor"),
    output:
        people=OUT.identities,
        pairs=OUT.lookalikes,
        notes=OUT.face_notes,
    log:
        OUT.log("find_lookalikes"),
    conda:
        ENV
    resources:
        mem_mb=2000,
        runtime=15,
    params:
        step=step("faces.find_lookalikes"),
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))
