# The chosen candidate on the whole calibration block.
rule fit:
    input:
        calibration=rules.split.output.calibration,
        choice=plan.inputs("fit", "select"),
        outer_folds=plan.inputs("fit", "double_cv"),
    output:
        plan.work / "fit/{response}/{model}/{key}.pickle",
    log:
        plan.work / "logs/fit/{response}/{model}/{key}.log",
    resources:
        **plan.resources("fit"),
    run:
        plan.run("fit", wildcards, input)


# The first rule to open the prediction block.
rule predict:
    input:
        fit=plan.inputs("predict", "fit"),
        prediction=rules.split.output.prediction,
    output:
        plan.work / "predict/{response}/{model}/{key}.pickle",
    log:
        plan.work / "logs/predict/{response}/{model}/{key}.log",
    resources:
        **plan.resources("predict"),
    run:
        plan.run("predict", wildcards, input)
