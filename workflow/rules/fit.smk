# The chosen candidate on the whole calibration block.
rule fit:
    input:
        calibration=rules.split.output.calibration,
        review=plan.input(stages.fit, "review"),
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


# The first rule to open the prediction block. No choice follows from it.
rule review_prediction:
    input:
        calibration=rules.split.output.calibration,
        review=plan.input(stages.review_prediction, "review"),
        prediction=rules.split.output.prediction,
    output:
        plan.work / "review_prediction/{response}/{key}.pickle",
    log:
        plan.work / "logs/review_prediction/{response}/{key}.log",
    resources:
        **plan.resources(stages.review_prediction),
    run:
        plan.run(stages.review_prediction, wildcards, **input)


rule predict:
    input:
        fit=plan.input(stages.predict, "fit"),
        prediction=rules.split.output.prediction,
        review=plan.input(stages.predict, "review"),
    output:
        plan.work / "predict/{response}/{model}/{key}.pickle",
    log:
        plan.work / "logs/predict/{response}/{model}/{key}.log",
    resources:
        **plan.resources(stages.predict),
    run:
        plan.run(stages.predict, wildcards, **input)


# The model for service: the winner on both blocks. No result table follows from it.
rule refit:
    input:
        calibration=rules.split.output.calibration,
        prediction=rules.split.output.prediction,
        review=plan.input(stages.refit, "review"),
        prediction_review=plan.input(stages.refit, "prediction_review"),
        winner=plan.input(stages.refit, "winner"),
        choices=plan.input(stages.refit, "choices"),
        fits=plan.input(stages.refit, "fits"),
        assessments=plan.input(stages.refit, "assessments"),
    output:
        plan.work / "refit/{response}/{key}.pickle",
    log:
        plan.work / "logs/refit/{response}/{key}.log",
    resources:
        **plan.resources(stages.refit),
    run:
        plan.run(stages.refit, wildcards, **input)
