# One failed data set does not stop the others.
keep-going: true
# Redo the jobs that a killed run left unfinished.
rerun-incomplete: true
