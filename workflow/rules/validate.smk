# Out-of-fold predictions for a model's candidates. Long work comes as several jobs.
rule cross_validate:
    input:
        calibration=rules.split.output.calibration,
    output:
        plan.work / "cross_validate/{response}/{model}/{key}.pickle",
    log:
        plan.work / "logs/cross_validate/{response}/{model}/{key}.log",
    conda:
        ENVIRONMENT
    resources:
        **plan.resources("cross_validate"),
    params:
        command=plan.command("cross_validate"),
    shell:
        RUN


# The candidate that the selection rule picks.
rule select:
    input:
        calibration=rules.split.output.calibration,
        candidates=plan.inputs("select", "cross_validate"),
    output:
        plan.work / "select/{response}/{model}/{key}.pickle",
    log:
        plan.work / "logs/select/{response}/{model}/{key}.log",
    conda:
        ENVIRONMENT
    resources:
        **plan.resources("select"),
    params:
        command=plan.command("select"),
    shell:
        RUN


# The whole choice again, inside each outer fold.
rule double_cv:
    input:
        calibration=rules.split.output.calibration,
    output:
        plan.work / "double_cv/{response}/{model}/{key}.pickle",
    log:
        plan.work / "logs/double_cv/{response}/{model}/{key}.log",
    conda:
        ENVIRONMENT
    resources:
        **plan.resources("double_cv"),
    params:
        command=plan.command("double_cv"),
    shell:
        RUN


# The whole choice again, for each shuffle of the response.
rule permute:
    input:
        calibration=rules.split.output.calibration,
    output:
        plan.work / "permute/{response}/{model}/{key}.pickle",
    log:
        plan.work / "logs/permute/{response}/{model}/{key}.log",
    conda:
        ENVIRONMENT
    resources:
        **plan.resources("permute"),
    params:
        command=plan.command("permute"),
    shell:
        RUN


# The best model of each response, by cross-validation alone.
rule winner:
    input:
        choices=plan.inputs("winner", "select"),
        outer_folds=plan.inputs("winner", "double_cv"),
    output:
        plan.work / "winner/{response}/{key}.pickle",
    log:
        plan.work / "logs/winner/{response}/{key}.log",
    conda:
        ENVIRONMENT
    resources:
        **plan.resources("winner"),
    params:
        command=plan.command("winner"),
    shell:
        RUN
