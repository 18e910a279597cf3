name: calfold
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python >=3.11
  - filelock >=3.16
  - jinja2 >=3.1
  - matplotlib-base >=3.10
  - numpy >=2.0
  - pydantic >=2.11
  - python-dateutil >=2.9
  - pyyaml >=6.0
  - scikit-learn >=1.6
  - scipy >=1.14
  - statsmodels >=0.14
  - threadpoolctl >=3.5
  - typer >=0.16
  - xlsxwriter >=3.2
  - pip
  - pip:  # absent from conda-forge, or too old in some of its mirrors
      - chardet >=7.8
      - pandas >=3.1
      - pydoe >=1.8
      - python-calamine >=0.12
      - snakemake >=9.27,<10
