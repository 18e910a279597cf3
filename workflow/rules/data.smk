# A copy of the data, so that no later edit can reach the run.
rule snapshot:
    output:
        directory(plan.job("snapshot").output()),
    log:
        plan.job("snapshot").log,
    conda:
        ENVIRONMENT
    resources:
        **plan.resources("snapshot"),
    params:
        command=plan.command("snapshot"),
    shell:
        RUN


rule read:
    input:
        snapshot=rules.snapshot.output,
    output:
        plan.job("read").output(),
    log:
        plan.job("read").log,
    conda:
        ENVIRONMENT
    resources:
        **plan.resources("read"),
    params:
        command=plan.command("read"),
    shell:
        RUN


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
    conda:
        ENVIRONMENT
    resources:
        **plan.resources("split"),
    params:
        command=plan.command("split"),
    shell:
        RUN
