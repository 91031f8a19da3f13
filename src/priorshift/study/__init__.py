"""The study: what each Snakemake rule computes. Internal, and free of Snakemake itself."""
