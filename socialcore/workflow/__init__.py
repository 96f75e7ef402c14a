"""Running the workflow. All but the jobs needs only Snakemake's own dependencies."""
