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
    conda:
        ENVIRONMENT
    resources:
        **plan.resources("fit"),
    params:
        command=plan.command("fit"),
    shell:
        RUN


# The first rule to open the prediction block.
rule predict:
    input:
        fit=plan.inputs("predict", "fit"),
        prediction=rules.split.output.prediction,
    output:
        plan.work / "predict/{response}/{model}/{key}.pickle",
    log:
        plan.work / "logs/predict/{response}/{model}/{key}.log",
    conda:
        ENVIRONMENT
    resources:
        **plan.resources("predict"),
    params:
        command=plan.command("predict"),
    shell:
        RUN
