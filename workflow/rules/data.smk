# Every rule is this one with another output. {key} is a digest of all that a job depends on,
# and the plan says which files that job takes.
rule snapshot:
    input:
        plan.inputs,
    output:
        directory(plan.work / "snapshot/{key}"),
    log:
        plan.work / "logs/{key}.log",
    wildcard_constraints:
        key="[0-9a-f]+",
    conda:
        "../../environment.yml"
    threads: 1
    resources:
        mem_mb=plan.memory,
        runtime=plan.minutes,
    params:
        # The interpreter whose libraries went into the keys.
        command=[sys.executable, str(SCRIPTS / "stage.py")],
        job=lambda wildcards: plan.work / "jobs" / f"{wildcards.key}.pickle",
        label=plan.label,
    message:
        "{params.label}"
    shell:
        "{params.command:q} {params.job:q} > {log:q} 2>&1"


use rule snapshot as read with:
    output:
        plan.work / "read/{key}.pickle",
    threads: 4 if plan.megabytes > 50 else 1


# The blocks go to separate files, and no rule that fits or selects has the second one upstream.
use rule snapshot as split with:
    output:
        calibration=plan.work / "split/{key}.calibration.pickle",
        prediction=plan.work / "split/{key}.prediction.pickle",
        roster=plan.work / "split/{key}.roster.pickle",
