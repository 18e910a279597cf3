"""`python -m benchmarks [NAME ...]`, from scripts/: print the tables that the manual shows."""

import importlib
import sys

NAMES = (
    "engine",
    "runs",
    "studies",
    "methods",
    "reading",
    "scans",
    "code_pages",
    "linking",
    "summaries",
    "laboratory",
    "simulations",
    "halves",
    "levels",
    "refitting",
    "seasons",
    "verdicts",
    "accuracy",
    "blend",
    "covariates",
    "designs",
    "conclusions",
    "optimum",
    "screening",
    "optimal",
    "sequential",
    "adapting",
    "upkeep",
    "service",
    "acceptance",
    "export",
    "pages",
)

unknown = set(sys.argv[1:]) - set(NAMES)
if unknown:
    sys.exit(f"error: there is no benchmark {min(unknown)}. Choose from: {', '.join(NAMES)}.")
for name in sys.argv[1:] or NAMES:
    print(f"\n## {name}\n", flush=True)
    importlib.import_module(f"benchmarks.{name}").main()
