"""What the Snakefile asks of the config, and what its jobs share. The rules are in workflow/."""
