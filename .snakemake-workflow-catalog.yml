usage:
  mandatory-flags:
    desc: The library must be installed beside Snakemake, with `pip install .` in a clone.
  software-stack-deployment:
    conda: true
  report: true
