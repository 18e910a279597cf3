# Snakemake reads this file unasked.

# calfold holds a lock of its own, which a killed run does not leave behind.
nolock: true
rerun-incomplete: true
# File names are digests of data, settings, code and libraries, so nothing else need trigger a rerun.
rerun-triggers: [mtime]
# The jobs are alike, so an ILP solver would only add its start-up time.
scheduler: greedy
# A rule only starts its job's own process, so it needs no second Snakemake around it.
force-use-threads: true
