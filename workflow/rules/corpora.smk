# The `score` key: folders of photos, each scored into one table.

SCORED = RESULTS / SCORES
CORPUS = SCORED / "work/corpora/{corpus}"


rule download_model:
    """Copy the model to score with, the same for every shard, and download its networks."""
    input:
        fitted=fitted_first,
    output:
        model=CORPUS / "model.npz",
    log:
        SCORED / "logs/download_model/{corpus}.log",
    localrule: True
    conda:
        ENV
    resources:
        mem_mb=2000,
        runtime=60,
    params:
        source=lambda w: RUN.corpus(w.corpus).get("model"),
        traits=lambda w: RUN.corpus(w.corpus).get("traits", []),
        stamp=model_stamp,
        code=CODE["scoring"],
    script:
        "../scripts/download_model.py"


checkpoint plan_scores:
    """Deal the photos in the settings' `images` into shards.

    A finished shard in `scored` is kept if it still holds, and is otherwise deleted.
    """
    input:
        model=rules.download_model.output.model,
    output:
        plan=directory(CORPUS / "plan"),
    log:
        SCORED / "logs/plan_scores/{corpus}.log",
    localrule: True
    conda:
        ENV
    resources:
        mem_mb=2000,
        runtime=60,
    params:
        settings=lambda w: RUN.corpus(w.corpus),
        stamp=lambda w: RUN.photos_stamp(w.corpus),
        shard_size=config["shard_size"],
        method=[CODE["scoring"], DEVICE],
        scored=lambda w: str(CORPUS / "scored").format(corpus=w.corpus),
    script:
        "../scripts/plan_scores.py"


rule score_photos:
    """Score the photos that the plan lists for one shard.

    A shard's name changes with its photos and its model, so a new plan does not rerun it.
    """
    input:
        plan=ancient(CORPUS / "plan"),
        model=ancient(CORPUS / "model.npz"),
    output:
        scored=CORPUS / "scored/{shard}.json",
    log:
        SCORED / "logs/score_photos/{corpus}/{shard}.log",
    conda:
        NETWORK_ENV
    threads: MOST_CORES
    resources:
        mem_mb=3000,
        runtime=120,
        gpu=GPUS,
    params:
        device=config["device"],
    script:
        "../scripts/score_photos.py"


rule gather_scores:
    """Write the table that `socialcore score` would print."""
    input:
        plan=CORPUS / "plan",
        model=CORPUS / "model.npz",
        shards=scored_shards,
    output:
        table=report(SCORED / "{corpus}.csv", category="Scores"),
    log:
        SCORED / "logs/gather_scores/{corpus}.log",
    localrule: True
    conda:
        ENV
    resources:
        mem_mb=1000,
        runtime=60,
    params:
        settings=lambda w: RUN.corpus(w.corpus),
    script:
        "../scripts/gather_scores.py"
