"""`snakemake --cores 4` runs the bundled example. Add `--configfile study.yaml` to run your own."""

import sys
from pathlib import Path

SCRIPTS = Path(str(workflow.current_basedir), "scripts").resolve()
sys.path.insert(0, str(SCRIPTS))  # a clone's package before an installed one

from calfold.pipeline.launch import announce_failure, announce_success, clear_logs, open_plan

plan = open_plan(workflow, config)


rule all:
    input:
        plan.receipt,


include: "workflow/rules/data.smk"
include: "workflow/rules/validate.smk"
include: "workflow/rules/fit.smk"
include: "workflow/rules/results.smk"


onstart:
    clear_logs(plan)


onsuccess:
    announce_success(plan)


onerror:
    announce_failure(plan)
