# A lab's host: only Snakemake and conda, on the newest Python that Snakemake supports.
channels:
  - conda-forge
dependencies:
  - python=3.14
  - conda>=24.7.1
  - pip
  - pip:
      - snakemake==9.27.2
