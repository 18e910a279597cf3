# A copy of the data, so that no later edit can reach the run.
rule snapshot:
    output:
        folder=directory(plan.job(reading.snapshot).output()),
    log:
        plan.job(reading.snapshot).log,
    resources:
        **plan.resources(reading.snapshot),
    run:
        plan.run(reading.snapshot, wildcards)


rule read:
    input:
        snapshot=rules.snapshot.output.folder,
    output:
        dataset=plan.job(reading.read).output(),
    log:
        plan.job(reading.read).log,
    resources:
        **plan.resources(reading.read),
    run:
        plan.run(reading.read, wildcards, **input)


# The blocks go to separate files, and no rule that fits or selects has the second one upstream.
rule split:
    input:
        dataset=rules.read.output.dataset,
    output:
        calibration=plan.job(reading.split).output("calibration"),
        prediction=plan.job(reading.split).output("prediction"),
        roster=plan.job(reading.split).output("roster"),
    log:
        plan.job(reading.split).log,
    resources:
        **plan.resources(reading.split),
    run:
        plan.run(reading.split, wildcards, **input)
