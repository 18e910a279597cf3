# The chosen candidate on the whole calibration block.
rule fit:
    input:
        calibration=rules.split.output.calibration,
        choice=plan.input(stages.fit, "choice"),
        outer_folds=plan.input(stages.fit, "outer_folds"),
    output:
        plan.work / "fit/{response}/{model}/{key}.pickle",
    log:
        plan.work / "logs/fit/{response}/{model}/{key}.log",
    priority: 1
    resources:
        **plan.resources(stages.fit),
    run:
        plan.run(stages.fit, wildcards, **input)


# The first rule to open the prediction block.
rule predict:
    input:
        fit=plan.input(stages.predict, "fit"),
        prediction=rules.split.output.prediction,
    output:
        plan.work / "predict/{response}/{model}/{key}.pickle",
    log:
        plan.work / "logs/predict/{response}/{model}/{key}.log",
    resources:
        **plan.resources(stages.predict),
    run:
        plan.run(stages.predict, wildcards, **input)
