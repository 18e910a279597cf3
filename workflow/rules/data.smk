# A copy of the data, so that no later edit can reach the run.
rule snapshot:
    output:
        directory(plan.job("snapshot").output()),
    log:
        plan.job("snapshot").log,
    resources:
        **plan.resources("snapshot"),
    run:
        plan.run("snapshot", wildcards, input)


rule read:
    input:
        snapshot=rules.snapshot.output,
    output:
        plan.job("read").output(),
    log:
        plan.job("read").log,
    resources:
        **plan.resources("read"),
    run:
        plan.run("read", wildcards, input)


# The blocks go to separate files, and no rule that fits or selects has the second one upstream.
rule split:
    input:
        dataset=rules.read.output,
    output:
        calibration=plan.job("split").output("calibration"),
        prediction=plan.job("split").output("prediction"),
        roster=plan.job("split").output("roster"),
    log:
        plan.job("split").log,
    resources:
        **plan.resources("split"),
    run:
        plan.run("split", wildcards, input)
