# The three readings of SPADE on MovieLens 32M, under the paper's protocol for ML-20M.
# docs/reproduction.md gives our result. Put ratings.csv into data/ml-32m/.
datasets: [ml-32m]
algorithms: [ease, ease_tuned, itemknn, popularity, random]
metrics: [all, spade_fitted, spade_swapped]
seeds: [1, 2, 3]
results_dir: results/ml-32m

data:
  ml-32m:
    title: ML-32M
    path: data/ml-32m/ratings.csv
    threshold: 4
    core: 5
    max_users: 10000
