# From aligned faces to one matrix a feature set.


rule download_weights:
    """Pin a feature set's recipe. If it has a network, download that to the hub's cache.

    The jobs that run the network read it from there, since a cluster's nodes may be offline.
    """
    input:
        given=given_weights,
        trained=trained_weights,
    output:
        recipe=OUT / "work/recipes/{features}.json",
    log:
        OUT / "logs/download_weights/{features}.log",
    localrule: True
    conda:
        ENV
    resources:
        mem_mb=1000,
        runtime=60,
    params:
        recipe=lambda w: RUN.entry("feature_sets", w.features),
        stamp=weights_stamp,
        code=CODE["features"],
    script:
        "../scripts/download_weights.py"


rule extract_features:
    """Compute one feature set for one shard of faces."""
    input:
        plan=photo_plan,
        recipe=rules.download_weights.output.recipe,
        outcomes=rules.find_faces.output.outcomes,
    output:
        vectors=temp(OUT / "work/shards/features/{features}/{shard}.npz"),
    log:
        OUT / "logs/extract_features/{features}/{shard}.log",
    priority: 1
    conda:
        NETWORK_ENV
    threads: lambda w: MOST_CORES if RUN.is_network(w.features) else 1
    resources:
        mem_mb=3000,
        runtime=120,
        gpu=lambda w: GPUS if RUN.is_network(w.features) else 0,
    params:
        digest=images_digest,
        device=config["device"],
        precision=precision,
        cache=CACHE,
        code=CODE["features"],
    script:
        "../scripts/extract_features.py"


rule gather_features:
    """Join the shards into one matrix, with a row for each face in use.

    The shards are deleted afterwards, so this rule too watches what changes their values.
    """
    input:
        plan=photo_plan,
        recipe=rules.download_weights.output.recipe,
        shards=each_shard(rules.extract_features.output.vectors),
    output:
        matrix=OUT / "features/{features}.npz",
    log:
        OUT / "logs/gather_features/{features}.log",
    wildcard_constraints:
        features="|".join(name for name in config["feature_sets"] if not RUN.is_table(name)),
    conda:
        ENV
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        digest=images_digest,
        device=config["device"],
        precision=precision,
        code=CODE["features"],
    script:
        "../scripts/gather_features.py"


rule read_feature_table:
    """Take the rows of the faces in use from a lab's own table of features.

    The table counts by its content, as the study's do, so it is a `stamp` and not an input.
    """
    input:
        **SAMPLE,
    output:
        matrix=OUT / "features/{features}.npz",
    log:
        OUT / "logs/read_feature_table/{features}.log",
    wildcard_constraints:
        features="|".join(filter(RUN.is_table, config["feature_sets"])) or "$^",
    conda:
        ENV
    resources:
        mem_mb=4000,
        runtime=30,
    params:
        recipe=lambda w: RUN.entry("feature_sets", w.features),
        stamp=lambda w: RUN.table_stamp(w.features),
        code=[CODE["reading"], CODE["fits"]],
    script:
        "../scripts/read_feature_table.py"
