# Snakemake reads this for every run, because it lies beside the Snakefile.

# After a kill, the same command carries on. Snakemake's lock would outlive the process, so the
# workflow takes one of its own (socialcore/studies/lock.py).
nolock: true
rerun-incomplete: true
# The default scheduler starts a solver for each choice, and has none for Apple Silicon.
scheduler: greedy
show-failed-logs: true
