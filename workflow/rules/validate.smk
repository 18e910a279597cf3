# A response's wrong references and faulty scans. Every model of it gets the rows that are left.
rule review:
    input:
        calibration=rules.split.output.calibration,
    output:
        plan.work / "review/{response}/{key}.pickle",
    log:
        plan.work / "logs/review/{response}/{key}.log",
    priority: 3  # all else waits for it
    resources:
        **plan.resources(stages.review),
    run:
        plan.run(stages.review, wildcards, **input)


# Out-of-fold predictions for a model's candidates. Long work comes as several jobs.
rule cross_validate:
    input:
        calibration=rules.split.output.calibration,
        review=plan.input(stages.cross_validate, "review"),
    output:
        plan.work / "cross_validate/{response}/{model}/{key}.pickle",
    log:
        plan.work / "logs/cross_validate/{response}/{model}/{key}.log",
    priority: 1  # before the shuffles, since the fit waits for it
    resources:
        **plan.resources(stages.cross_validate),
    run:
        plan.run(stages.cross_validate, wildcards, **input)


# The candidate that the selection rule picks.
rule select:
    input:
        calibration=rules.split.output.calibration,
        review=plan.input(stages.select, "review"),
        candidates=plan.input(stages.select, "candidates"),
    output:
        plan.work / "select/{response}/{model}/{key}.pickle",
    log:
        plan.work / "logs/select/{response}/{model}/{key}.log",
    priority: 1
    resources:
        **plan.resources(stages.select),
    run:
        plan.run(stages.select, wildcards, **input)


# The cross-validation again, inside each outer fold.
rule inner_cv:
    input:
        calibration=rules.split.output.calibration,
        review=plan.input(stages.inner_cv, "review"),
    output:
        plan.work / "inner_cv/{response}/{model}/{key}.pickle",
    log:
        plan.work / "logs/inner_cv/{response}/{model}/{key}.log",
    priority: 2  # the longest jobs go first, so that no core waits for one at the end
    resources:
        **plan.resources(stages.inner_cv),
    run:
        plan.run(stages.inner_cv, wildcards, **input)


# Each outer fold, predicted by the choice that was made without it.
rule double_cv:
    input:
        calibration=rules.split.output.calibration,
        review=plan.input(stages.double_cv, "review"),
        inner=plan.input(stages.double_cv, "inner"),
    output:
        plan.work / "double_cv/{response}/{model}/{key}.pickle",
    log:
        plan.work / "logs/double_cv/{response}/{model}/{key}.log",
    priority: 2
    resources:
        **plan.resources(stages.double_cv),
    run:
        plan.run(stages.double_cv, wildcards, **input)


# The whole choice again, for each shuffle of the response.
rule permute:
    input:
        calibration=rules.split.output.calibration,
        review=plan.input(stages.permute, "review"),
    output:
        plan.work / "permute/{response}/{model}/{key}.pickle",
    log:
        plan.work / "logs/permute/{response}/{model}/{key}.log",
    resources:
        **plan.resources(stages.permute),
    run:
        plan.run(stages.permute, wildcards, **input)


# The best model of each response, by cross-validation alone.
rule winner:
    input:
        choices=plan.input(stages.winner, "choices"),
        outer_folds=plan.input(stages.winner, "outer_folds"),
    output:
        plan.work / "winner/{response}/{key}.pickle",
    log:
        plan.work / "logs/winner/{response}/{key}.log",
    resources:
        **plan.resources(stages.winner),
    run:
        plan.run(stages.winner, wildcards, **input)
