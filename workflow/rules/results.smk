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
    conda:
        ENVIRONMENT
    resources:
        **plan.resources("metrics"),
    params:
        command=plan.command("metrics"),
    shell:
        RUN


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
    conda:
        ENVIRONMENT
    resources:
        **plan.resources("tables"),
    params:
        command=plan.command("tables"),
    shell:
        RUN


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
    conda:
        ENVIRONMENT
    priority: 1  # the report waits for these, and not for the tables
    resources:
        **plan.resources("figures"),
    params:
        command=plan.command("figures"),
    shell:
        RUN


rule report:
    input:
        results=rules.metrics.output,
        figures=plan.inputs("report", "figures"),
    output:
        report(directory(plan.job("report").output()), patterns=["{page}.html"], category="Report"),
    log:
        plan.job("report").log,
    conda:
        ENVIRONMENT
    resources:
        **plan.resources("report"),
    params:
        command=plan.command("report"),
    shell:
        RUN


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
    conda:
        ENVIRONMENT
    resources:
        **plan.resources("publish"),
    params:
        command=plan.command("publish"),
    shell:
        RUN


localrules:
    snapshot,
    winner,
    publish,
