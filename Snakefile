"""`snakemake --cores 4` runs the bundled example. Add `--configfile study.yaml` to run your own."""

import sys
from pathlib import Path

SCRIPTS = Path(str(workflow.current_basedir), "scripts").resolve()
sys.path.insert(0, str(SCRIPTS))  # a clone's package before an installed one

from calfold.jobs.launch import announce_failure, announce_success, open_plan, start_run

plan = open_plan(workflow, config)
ENVIRONMENT = str(SCRIPTS.parent / "environment.yml")
RUN = "{params.command:q} > {log:q} 2>&1"


# {key} is a digest of all that a job depends on: data, settings, code and libraries.
wildcard_constraints:
    key="[0-9a-f]+",
    response="[^/]+",
    model="[^/]+",


rule all:
    input:
        plan.receipt,


include: "workflow/rules/data.smk"
include: "workflow/rules/validate.smk"
include: "workflow/rules/fit.smk"
include: "workflow/rules/results.smk"


onstart:
    start_run(workflow, plan)


onsuccess:
    announce_success(plan)


onerror:
    announce_failure(plan)
