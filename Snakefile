"""`snakemake --cores 4` runs the bundled example. Add `--configfile study.yaml` to run your own."""

import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.17")
sys.path.insert(0, str(Path(str(workflow.current_basedir), "scripts")))  # a clone's package comes first

try:
    from calfold.jobs import launch, reading, writing
    from calfold.procedure import stages
    from calfold.versions.digests import WORKFLOW_ROOT
except ModuleNotFoundError as error:
    sys.exit(f"error: {error.name} is not installed. Install calfold with pip, beside Snakemake.")

plan = launch.open_plan(workflow, config, release="0.4.0")
RULES = WORKFLOW_ROOT / "workflow" / "rules"  # the package's own, also where this file came from a URL


envvars:
    launch.plan_variable(workflow, config),


# {key} is a digest of all that a job depends on: data, settings, code and libraries.
wildcard_constraints:
    key="[0-9a-f]+",
    response="[^/]+",
    model="[^/]+",


rule all:
    input:
        plan.receipt,


# Each rule passes its named inputs to the function of the same name.
# Which jobs a study has is decided in scripts/calfold/procedure/order.py.
include: RULES / "data.smk"
include: RULES / "validate.smk"
include: RULES / "fit.smk"
include: RULES / "results.smk"


onstart:
    launch.start_run(workflow, plan)


onsuccess:
    launch.announce_success(workflow, plan)


onerror:
    launch.announce_failure(plan)
