from pathlib import Path

import jsonschema
import pytest
import yaml

from calfold.commands.reference import generated_files, study_schema

DOCS = Path(__file__).parents[2] / "docs"
STUDY = """
name: meat
data: {path: meat.csv, responses: {fat: "%", water: {unit: "%"}}, missing: [-999, n.d.]}
split: {method: column, column: set, prediction: test}
folds: {method: loo}
models:
  pls:
    method: pls
    preprocessing:
      - []
      - [snv, {savgol: {window: [7, 11], order: 2}}, {keep: [900, 1000]}]
      - [{drop: [[910, 920], {from: 1, to: 2}]}]
  svr: {method: sklearn, estimator: SVR, grid: {C: [1, 10], kernel: rbf}}
"""


@pytest.mark.parametrize("name", ["config.md", "config.schema.json"])
def test_docs_are_current(name):
    remedy = "Run: python -m calfold.commands.reference docs"
    assert (DOCS / name).read_text(encoding="utf-8") == generated_files()[name], remedy


def test_the_schema_takes_shorthands_and_refuses_misspellings():
    validator = jsonschema.Draft202012Validator(study_schema())
    validator.validate(yaml.safe_load(STUDY))
    for right, wrong in (("snv", "svn"), ("window", "widow"), ("loo", "lo"), ("missing", "mising")):
        assert not validator.is_valid(yaml.safe_load(STUDY.replace(right, wrong)))
