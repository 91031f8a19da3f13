# For `snakemake --sdm conda`. The library itself comes from the workflow's own folder.
# The packages are the wheels pinned in requirements.txt, so that both set-ups give the same numbers;
# conda-forge's openml would also hold NumPy below 2.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - chardet==7.8.0
      - Jinja2==3.1.6
      - joblib==1.6.0
      - matplotlib==3.11.2
      - numpy==2.4.6
      - openml==0.15.1
      - openpyxl==3.1.5
      - pandas==3.1.2
      - psutil==7.2.2
      - pyarrow==27.0.0
      - requests==2.34.2
      - scikit-learn==1.9.1
      - scipy==1.17.1
      - tabulate==0.10.0
      - threadpoolctl==3.8.0
      - tqdm==4.70.2
      - urllib3==2.8.1
