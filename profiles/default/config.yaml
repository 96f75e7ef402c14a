# Snakemake reads this for every run, because it lies beside the Snakefile.

# After a kill, the same command carries on. Snakemake's lock would outlive the process, so the
# workflow takes one of its own (socialcore/results/lock.py).
nolock: true
rerun-incomplete: true
# The default scheduler starts a solver for each choice, and has none for Apple Silicon.
scheduler: greedy
# A rule's `run` only starts a shell command, which needs no second Snakemake.
force-use-threads: true
show-failed-logs: true
