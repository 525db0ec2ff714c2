channels:
  - conda-forge
dependencies:
  - python=3.12.15
  - filelock=4.2.0
  - requests=2.34.2
  - threadpoolctl=3.7.0
  - tqdm=4.70.1
  - urllib3=2.8.0
