# Every result table.
use rule snapshot as metrics with:
    output:
        plan.work / "metrics/{key}.pickle",


use rule snapshot as tables with:
    output:
        report(directory(plan.work / "tables/{key}"), patterns=["{table}.csv"], category="Tables"),


use rule snapshot as figures with:
    output:
        report(
            directory(plan.work / "figures/{key}"),
            patterns=["figures/{response}/{figure}.png"],
            category="Figures",
            subcategory="{response}",
        ),
    priority: 1  # the report waits for these, and not for the tables


use rule snapshot as report with:
    output:
        report(directory(plan.work / "report/{key}"), patterns=["{page}.html"], category="Report"),


# The output is only a receipt. Snakemake deletes outputs before a forced rerun, and a version must outlive that.
use rule snapshot as publish with:
    output:
        plan.work / "published/{key}",


localrules:
    snapshot,
    winner,
    publish,
