# From photos to the faces that a fit can use. The photos are those that the plan lists.


rule find_faces:
    """Find and align the faces in one shard of photos, and say which can be used."""
    input:
        plan=photo_plan,
    output:
        outcomes=OUT / "work/shards/faces/{shard}.json",
    log:
        OUT / "logs/find_faces/{shard}.log",
    conda:
        ENV
    resources:
        mem_mb=2000,
        runtime=60,
    params:
        digest=images_digest,
        cache=CACHE,
        code=CODE["faces"],
    script:
        "../scripts/find_faces.py"


rule list_faces:
    """List every photo and rated id, with the reason for any that is left out."""
    input:
        plan=photo_plan,
        shards=each_shard(rules.find_faces.output.outcomes),
    output:
        faces=report(OUT / "faces.csv", category="Faces"),
    log:
        OUT / "logs/list_faces.log",
    conda:
        ENV
    resources:
        mem_mb=1000,
        runtime=30,
    params:
        digest=images_digest,
        code=CODE["faces"],
    script:
        "../scripts/list_faces.py"


rule draw_contact_sheets:
    """Draw the landmarks on every face. It shows the photos, so it is no part of any report."""
    input:
        info=OUT / "work/study.json",
        plan=photo_plan,
        faces=OUT / "faces.csv",
    output:
        first=update(OUT / "contact_sheets/001.jpg"),
        record=update(OUT / "contact_sheets/.drawn"),
    log:
        OUT / "logs/draw_contact_sheets.log",
    priority: -1  # nothing waits for it
    conda:
        ENV
    resources:
        mem_mb=1000,
        runtime=30,
    params:
        digest=images_digest,
        cache=CACHE,
        code=CODE["faces"],
    script:
        "../scripts/draw_contact_sheets.py"


rule group_faces:
    """Find copies, look-alikes and morphs, and deal the folds so that each group stays together.

    It also marks copies of OMI's photos, by the descriptors that the package ships.
    """
    input:
        info=OUT / "work/study.json",
        plan=photo_plan,
        faces=OUT / "faces.csv",
        descriptors=OUT / "features/dlib_descriptor.npz",
    output:
        people=OUT / "work/people.csv",
        folds=OUT / "work/folds.csv",
        pairs=report(OUT / "lookalikes.csv", category="Faces"),
        notes=OUT / "work/face_notes.json",
    log:
        OUT / "logs/group_faces.log",
    conda:
        ENV
    resources:
        mem_mb=2000,
        runtime=15,
    params:
        seed=SEED,
        digest=images_digest,
        cache=CACHE,
        code=CODE["fits"],
    script:
        "../scripts/group_faces.py"
