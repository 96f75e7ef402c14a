"""Features and fits from Python, without Snakemake or MLflow."""
