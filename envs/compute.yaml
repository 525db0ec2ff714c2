channels:
  - conda-forge
dependencies:
  - python=3.12.15
  - libblas=3.11.0=*openblas
  - libopenblas=0.3.34
  - numpy=2.4.6
  - scipy=1.17.1
  - pandas=3.0.6
  - pyarrow=25.0.0
  - psutil=7.2.2
  - threadpoolctl=3.7.0
  - tqdm=4.70.1
  - numba=0.68.0
  - filelock=4.2.0
  - platformdirs=4.13.0
  - pip=26.2.1
  # The same wheel as outside conda. It runs on the CPU.
  - pip:
      - implicit==0.7.3
