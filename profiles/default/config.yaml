# One failed data set does not stop the others.
keep-going: true
# Redo the jobs that a killed run left unfinished.
rerun-incomplete: true
# The default solver starts a program before every job, and costs more than it saves here.
scheduler: greedy
# Each job forks a process of its own, so Snakemake need not start a second copy of itself for it.
force-use-threads: true
