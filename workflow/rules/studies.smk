rule draw_demo:
    output:
        drawn=directory(OUT.drawn_study),
    log:
        OUT.log("draw_demo"),
    conda:
        ENV
    resources:
        mem_mb=1000,
        runtime=15,
    params:
        step=step("studies.draw_demo"),
        settings=config.get("demo", {}),
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))


checkpoint fetch_study:
    output:
        done=OUT.fetched,
    log:
        OUT.log("fetch_study"),
    localrule: True
    conda:
        ENV
    resources:
        mem_mb=1000,
        runtime=60,
    params:
        step=step("studies.fetch_study"),
        settings=ask(RUN.settings),
        places=RUN.base_folders,
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))


rule check_study:
    input:
        files=ask(RUN.study_files),
    output:
        info=OUT.info,
        matches=OUT.matches,
        ratings=OUT.ratings,
        trials=OUT.trials,
        norms=OUT.norms,
        groups=OUT.groups,
        raters=OUT.raters,
        dropped_raters=OUT.dropped_raters,
    log:
        OUT.log("check_study"),
    conda:
        ENV
    resources:
        mem_mb=4000,
        runtime=15,
    params:
        step=step("studies.check_study"),
        settings=ask(RUN.settings),
        stamp=ask(lambda study: RUN.files_stamp(study, photos=False)),
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))


checkpoint plan_study:
    input:
        info=OUT.info,
        matches=OUT.matches,
    output:
        plan=OUT.plan,
    log:
        OUT.log("plan_study"),
    conda:
        ENV
    resources:
        mem_mb=1000,
        runtime=30,
    params:
        step=step("studies.plan_study"),
        shard_size=config["shard_size"],
        stamp=ask(RUN.files_stamp),
    run:
        shell(job_command(RESULTS, wildcards, input, output, params, log))
