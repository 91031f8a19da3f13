# For `snakemake --sdm conda`. The library itself comes from the workflow's own folder.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - liac-arff=2.5
  - matplotlib-base=3.11
  - numpy=2.4
  - openml=0.15.1
  - openpyxl=3.1
  - pandas=3.1
  - psutil=7
  - pyarrow
  - scikit-learn=1.9
  - scipy=1.17
  - tabulate
  - threadpoolctl=3
  - tqdm=4
