name: calfold
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python >=3.11
  - chardet >=7.2
  - filelock >=3.24
  - gitpython <3.3
  - jinja2 >=3.1
  - matplotlib-base >=3.8.4
  - numpy >=2.2.6
  - pandas >=3.0
  - pydantic >=2.12
  - python-dateutil >=2.8.2
  - pyyaml >=6.0
  - requests >=2.33
  - scikit-learn >=1.6
  - scipy >=1.15.3
  - statsmodels >=0.14.6
  - threadpoolctl >=3.5
  - typer >=0.16
  - xlsxwriter >=3.2
  - pip
  - pip:  # conda-forge lacks these, or has only older releases
      - chardetng-py >=0.3.5
      - pydoe >=1.8
      - python-calamine >=0.12
      - snakemake >=9.17,<10
