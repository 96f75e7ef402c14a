TARGETS.append(f"{OUT}/contact_sheets")


rule find_faces:
    input:
        plan=plan_file,
    output:
        done=f"{WORK}/shards/faces/{{shard}}.txt",
    log:
        f"{LOGS}/find_faces/{{shard}}.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=2000,
        runtime=60,
    params:
        step=step("faces.find_faces"),
        shard="{shard}",
        _images=planned,
    script:
        "../scripts/run_step.py"


rule list_faces:
    input:
        plan=plan_file,
        _shards=each_shard(rules.find_faces.output.done),
    output:
        faces=f"{OUT}/faces.csv",
    log:
        f"{LOGS}/list_faces.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=1000,
        runtime=30,
    params:
        step=step("faces.list_faces"),
        _images=planned,
    script:
        "../scripts/run_step.py"


rule draw_contact_sheets:
    """Landmarks on every face. It shows the photos, so it is kept apart from the report."""
    input:
        plan=plan_file,
        faces=rules.list_faces.output.faces,
    output:
        folder=directory(f"{OUT}/contact_sheets"),
    log:
        f"{LOGS}/draw_contact_sheets.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=1000,
        runtime=30,
    params:
        step=step("inspection.draw_contact_sheets"),
        simulated=is_simulated,
        _images=planned,
    script:
        "../scripts/run_step.py"


rule find_lookalikes:
    input:
        faces=rules.list_faces.output.faces,
        descriptors=f"{OUT}/features/dlib_descriptor.npz",
    output:
        pairs=f"{OUT}/lookalikes.csv",
        notes=f"{WORK}/face_notes.json",
    log:
        f"{LOGS}/find_lookalikes.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=2000,
        runtime=15,
    params:
        step=step("inspection.find_lookalikes"),
        simulated=is_simulated,
    script:
        "../scripts/run_step.py"
