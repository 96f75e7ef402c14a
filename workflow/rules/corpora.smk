# The `score` key. Its folder stands where a study's would, and so has logs and a lock like one.
from socialcore.workflow.corpora import Corpora
from socialcore.studies.layout import SCORES

CORPORA = Corpora(RUN, lambda corpus: checkpoints.plan_scores.get(study=SCORES, corpus=corpus))
CORPUS = CORPORA.folder("{corpus}", "{study}")


wildcard_constraints:
    corpus=STUDY_NAME,
    # Or a study's rules would offer to make scores/faces.csv.
    study=f"(?!{SCORES}/){STUDY_NAME}" if CORPORA.names else STUDY_NAME,


checkpoint plan_scores:
    input:
        fitted=ask(CORPORA.files_to_fit_first),
    output:
        plan=directory(CORPUS.plan),
    log:
        OUT.log("plan_scores/{corpus}"),
    wildcard_constraints:
        study=SCORES,
    localrule: True
    conda:
        ENV
    resources:
        mem_mb=2000,
        runtime=60,
    params:
        step=step("corpora.plan_scores"),
        settings=ask(CORPORA.settings),
        shard_size=config["shard_size"],
        stamp=ask(CORPORA.files_stamp),
        method=ask(lambda: [CORPORA.code, DEVICE]),
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))


rule score_photos:
    """A shard's name changes with its photos and its model, so a new plan does not rerun it."""
    input:
        plan=ancient(CORPUS.plan),
    output:
        scored=CORPUS.scored("{shard}"),
    log:
        OUT.log("score_photos/{corpus}/{shard}"),
    wildcard_constraints:
        study=SCORES,
        shard="[0-9a-f-]+",
    conda:
        NETWORK_ENV
    threads: HALF_THE_CORES
    resources:
        mem_mb=3000,
        runtime=120,
        gpu=GPUS,
    params:
        step=step("corpora.score_photos"),
        device=config["device"],
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))


rule gather_scores:
    input:
        plan=CORPUS.plan,
        shards=ask(CORPORA.shard_files),
    output:
        table=OUT.corpus("{corpus}"),
    log:
        OUT.log("gather_scores/{corpus}"),
    wildcard_constraints:
        study=SCORES,
    localrule: True
    conda:
        ENV
    resources:
        mem_mb=1000,
        runtime=60,
    params:
        step=step("corpora.gather_scores"),
        settings=ask(CORPORA.settings),
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))
