TARGETS.append(f"{OUT}/editor.npz")
if config["paper"]:
    for part in ["traits", *(f"units-{name}" for name in drawn_features())]:
        SECTIONS.append(f"{WORK}/sections/{part}.json")
        RUNS.append(f"{WORK}/runs/{part}.json")


rule learn_editor:
    input:
        plan=plan_file,
        study=rules.check_study.output.summary,
        faces=rules.list_faces.output.faces,
        ratings=rules.check_study.output.ratings,
    output:
        editor=f"{OUT}/editor.npz",
    log:
        f"{LOGS}/learn_editor.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=1500,
        runtime=30,
    params:
        step=step("editor.learn_editor"),
        protected=True,
        _images=planned,
    script:
        "../scripts/run_step.py"


# An editor to pass on, without the protected traits. Copy OMI's to socialcore/ready/.
use rule learn_editor as learn_ready_editor with:
    output:
        editor=f"{OUT}/ready/{{study}}-editor.npz",
    log:
        f"{LOGS}/learn_ready_editor.log",
    params:
        step=step("editor.learn_editor"),
        protected=False,
        _images=planned,


rule portray_traits:
    input:
        plan=plan_file,
        ratings=rules.check_study.output.ratings,
        geometry=f"{OUT}/features/geometry.npz",
        editor=rules.learn_editor.output.editor,
    output:
        averages=directory(f"{OUT}/visualisation/averages"),
        measures=f"{OUT}/visualisation/measures.csv",
        measures_figure=f"{OUT}/visualisation/measures.png",
        shapes=f"{OUT}/visualisation/shapes.csv",
        shapes_figure=f"{OUT}/visualisation/shapes.png",
        section=f"{WORK}/sections/traits.json",
        record=f"{WORK}/runs/traits.json",
    log:
        f"{LOGS}/portray_traits.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=memory_for(2),
        runtime=30,
    params:
        step=step("visualisation.portray_traits"),
        settings=visualisation("average_of"),
        _images=planned,
    script:
        "../scripts/run_step.py"


rule draw_units:
    input:
        model=f"{OUT}/models/{{features}}.npz",
    output:
        units=f"{OUT}/visualisation/units/{{features}}.csv",
        figure=f"{OUT}/visualisation/units/{{features}}.png",
        pictures=directory(f"{OUT}/visualisation/units/{{features}}"),
        section=f"{WORK}/sections/units-{{features}}.json",
        record=f"{WORK}/runs/units-{{features}}.json",
    log:
        f"{LOGS}/draw_units/{{features}}.log",
    conda:
        NETWORK_ENV
    threads: HALF_THE_CORES
    resources:
        mem_mb=3000,
        runtime=120,
        gpu=GPUS,
    params:
        step=step("units.draw_units"),
        settings=visualisation("units", "steps", "seed"),
        device=config["device"],
    script:
        "../scripts/run_step.py"
