# Out-of-fold predictions for a model's candidates. Long work comes as several jobs.
rule cross_validate:
    input:
        calibration=rules.split.output.calibration,
    output:
        plan.work / "cross_validate/{response}/{model}/{key}.pickle",
    log:
        plan.work / "logs/cross_validate/{response}/{model}/{key}.log",
    resources:
        **plan.resources("cross_validate"),
    run:
        plan.run("cross_validate", wildcards, input)


# The candidate that the selection rule picks.
rule select:
    input:
        calibration=rules.split.output.calibration,
        candidates=plan.inputs("select", "cross_validate"),
    output:
        plan.work / "select/{response}/{model}/{key}.pickle",
    log:
        plan.work / "logs/select/{response}/{model}/{key}.log",
    resources:
        **plan.resources("select"),
    run:
        plan.run("select", wildcards, input)


# The whole choice again, inside each outer fold.
rule double_cv:
    input:
        calibration=rules.split.output.calibration,
    output:
        plan.work / "double_cv/{response}/{model}/{key}.pickle",
    log:
        plan.work / "logs/double_cv/{response}/{model}/{key}.log",
    resources:
        **plan.resources("double_cv"),
    run:
        plan.run("double_cv", wildcards, input)


# The whole choice again, for each shuffle of the response.
rule permute:
    input:
        calibration=rules.split.output.calibration,
    output:
        plan.work / "permute/{response}/{model}/{key}.pickle",
    log:
        plan.work / "logs/permute/{response}/{model}/{key}.log",
    resources:
        **plan.resources("permute"),
    run:
        plan.run("permute", wildcards, input)


# The best model of each response, by cross-validation alone.
rule winner:
    input:
        choices=plan.inputs("winner", "select"),
        outer_folds=plan.inputs("winner", "double_cv"),
    output:
        plan.work / "winner/{response}/{key}.pickle",
    log:
        plan.work / "logs/winner/{response}/{key}.log",
    resources:
        **plan.resources("winner"),
    run:
        plan.run("winner", wildcards, input)
