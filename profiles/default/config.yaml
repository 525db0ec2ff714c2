# One failed data set does not stop the others.
keep-going: true
# Redo the jobs that a killed run left unfinished.
rerun-incomplete: true
# The default solver starts a program before every job, and costs more than it saves here.
scheduler: greedy
# Snakemake looks for work many times a second, and would size up every waiting job each time.
scheduler-subsample: 4
# Each job forks a process of its own, so Snakemake need not start a second copy of itself for it.
force-use-threads: true
