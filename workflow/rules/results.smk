# Every result table.
rule metrics:
    input:
        calibration=rules.split.output.calibration,
        prediction=rules.split.output.prediction,
        roster=rules.split.output.roster,
        choices=plan.inputs("metrics", "select"),
        outer_folds=plan.inputs("metrics", "double_cv"),
        shuffles=plan.inputs("metrics", "permute"),
        winners=plan.inputs("metrics", "winner"),
        fits=plan.inputs("metrics", "fit"),
        predictions=plan.inputs("metrics", "predict"),
    output:
        plan.job("metrics").output(),
    log:
        plan.job("metrics").log,
    resources:
        **plan.resources("metrics"),
    run:
        plan.run("metrics", wildcards, input)


rule tables:
    input:
        results=rules.metrics.output,
        dataset=rules.read.output,
        calibration=rules.split.output.calibration,
        prediction=rules.split.output.prediction,
        roster=rules.split.output.roster,
    output:
        report(directory(plan.job("tables").output()), patterns=["{table}.csv"], category="Tables"),
    log:
        plan.job("tables").log,
    resources:
        **plan.resources("tables"),
    run:
        plan.run("tables", wildcards, input)


rule figures:
    input:
        results=rules.metrics.output,
    output:
        report(
            directory(plan.work / "figures/{key}"),
            patterns=["figures/{response}/{figure}.png"],
            category="Figures",
            subcategory="{response}",
        ),
    log:
        plan.work / "logs/figures/{key}.log",
    priority: 1  # the report waits for these, and not for the tables
    resources:
        **plan.resources("figures"),
    run:
        plan.run("figures", wildcards, input)


rule report:
    input:
        results=rules.metrics.output,
        figures=plan.inputs("report", "figures"),
    output:
        report(directory(plan.job("report").output()), patterns=["{page}.html"], category="Report"),
    log:
        plan.job("report").log,
    resources:
        **plan.resources("report"),
    run:
        plan.run("report", wildcards, input)


# The output is only a receipt. Snakemake deletes outputs before a forced rerun, and a version must outlive that.
rule publish:
    input:
        tables=plan.inputs("publish", "tables"),
        figures=plan.inputs("publish", "figures"),
        report=plan.inputs("publish", "report"),
    output:
        plan.job("publish").output(),
    log:
        plan.job("publish").log,
    resources:
        **plan.resources("publish"),
    run:
        plan.run("publish", wildcards, input)


localrules:
    snapshot,
    winner,
    publish,
