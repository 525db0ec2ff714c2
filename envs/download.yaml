channels:
  - conda-forge
dependencies:
  - python=3.12.15
  - pooch=1.9.0
  - requests=2.34.2
  - threadpoolctl=3.7.0
  - tqdm=4.70.1
