rule draw_demo:
    output:
        folder=directory(f"{OUT}/simulated"),
    log:
        f"{LOGS}/draw_demo.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=1000,
        runtime=15,
    params:
        step=step("demo.draw_demo"),
        settings=config.get("demo", {}),
    script:
        "../scripts/run_step.py"


checkpoint fetch_study:
    output:
        done=f"{WORK}/fetched.txt",
    log:
        f"{LOGS}/fetch_study.log",
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=1000,
        runtime=60,
    params:
        step=step("studies.fetch_study"),
        settings=study_settings,
        _places=PLACES,
    script:
        "../scripts/run_step.py"


rule check_study:
    input:
        _files=study_files,
    output:
        summary=f"{WORK}/study.json",
        matches=f"{WORK}/matches.csv",
        ratings=f"{OUT}/ratings.csv",
        trials=f"{WORK}/trials.parquet",
        groups=f"{WORK}/groups.csv",
        dropped_raters=f"{WORK}/dropped_raters.csv",
    log:
        f"{LOGS}/check_study.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=4000,
        runtime=15,
    params:
        step=step("studies.check_study"),
        name="{study}",
        settings=study_settings,
        _stamp=stamp,
    script:
        "../scripts/run_step.py"


checkpoint plan_study:
    input:
        summary=rules.check_study.output.summary,
        matches=rules.check_study.output.matches,
    output:
        plan=f"{WORK}/plan.json",
    log:
        f"{LOGS}/plan_study.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=1000,
        runtime=30,
    params:
        step=step("plan.plan_study"),
        shard_size=config["shard_size"],
        _stamp=stamp,
    script:
        "../scripts/run_step.py"
