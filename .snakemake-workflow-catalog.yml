usage:
  mandatory-flags:
    desc: >-
      Install calfold with pip beside Snakemake, from the same repository and tag. Its libraries plan the jobs,
      so the jobs run in that environment too.
  software-stack-deployment:
    conda: false
    apptainer: false
    apptainer+conda: false
  report: true
