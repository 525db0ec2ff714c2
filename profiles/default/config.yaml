# One failed data set does not stop the others.
keep-going: true
# Redo the jobs that a killed run left unfinished.
rerun-incomplete: true
# The default solver starts a program before every job, and costs more than it saves here.
scheduler: greedy
# Snakemake looks for work many times a second, and would size up every waiting job each time.
scheduler-subsample: 4
# It looks once in this span for every job that has run so far.
max-jobs-per-timespan: 300/3s
