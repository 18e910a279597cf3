# Every result table.
rule metrics:
    input:
        calibration=rules.split.output.calibration,
        prediction=rules.split.output.prediction,
        roster=rules.split.output.roster,
        reviews=plan.input(stages.metrics, "reviews"),
        prediction_reviews=plan.input(stages.metrics, "prediction_reviews"),
        choices=plan.input(stages.metrics, "choices"),
        outer_folds=plan.input(stages.metrics, "outer_folds"),
        shuffles=plan.input(stages.metrics, "shuffles"),
        winners=plan.input(stages.metrics, "winners"),
        fits=plan.input(stages.metrics, "fits"),
        assessments=plan.input(stages.metrics, "assessments"),
        refits=plan.input(stages.metrics, "refits"),
    output:
        results=plan.job(stages.metrics).output(),
    log:
        plan.job(stages.metrics).log,
    resources:
        **plan.resources(stages.metrics),
    run:
        plan.run(stages.metrics, wildcards, **input)


rule tables:
    input:
        results=rules.metrics.output.results,
        dataset=rules.read.output.dataset,
        calibration=rules.split.output.calibration,
        prediction=rules.split.output.prediction,
        roster=rules.split.output.roster,
    output:
        report(directory(plan.job(writing.tables).output()), patterns=["{table}.csv"], category="Tables"),
    log:
        plan.job(writing.tables).log,
    resources:
        **plan.resources(writing.tables),
    run:
        plan.run(writing.tables, wildcards, **input)


rule figures:
    input:
        results=rules.metrics.output.results,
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
        **plan.resources(writing.figures),
    run:
        plan.run(writing.figures, wildcards, **input)


rule report:
    input:
        results=rules.metrics.output.results,
        figures=plan.input(writing.report, "figures"),
    output:
        report(directory(plan.job(writing.report).output()), patterns=["{page}.html"], category="Report"),
    log:
        plan.job(writing.report).log,
    resources:
        **plan.resources(writing.report),
    run:
        plan.run(writing.report, wildcards, **input)


# The output is only a receipt. Snakemake deletes outputs before a forced rerun, and a version must outlive that.
rule publish:
    input:
        tables=plan.input(writing.publish, "tables"),
        figures=plan.input(writing.publish, "figures"),
        report=plan.input(writing.publish, "report"),
    output:
        plan.job(writing.publish).output(),
    log:
        plan.job(writing.publish).log,
    resources:
        **plan.resources(writing.publish),
    run:
        plan.run(writing.publish, wildcards, **input)


localrules:
    snapshot,
    winner,
    publish,
