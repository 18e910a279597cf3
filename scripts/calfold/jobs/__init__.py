"""What Snakemake runs: the jobs of a study, and how one is carried out."""
