# The paper's experiment. docs/configuration.md lists every key.
# Any key can be changed here, in a file given with --configfile, or with --config KEY=VALUE.

# Names under `data` below. null runs the data that you describe there or, without any, the
# paper's five: [citeulike, mind, ml-1m, ml-20m, netflix].
datasets: null
# Also built in: als, userknn, slim_capped, recent_popularity, buy_again.
# Names under `models` and `lists` work too, and so does NAME_tuned.
algorithms: [ease, slim, itemknn, popularity, random]
# One split for each. Five show how far a split moves a result; one is enough to try things.
seeds: [1, 2, 3, 4, 5]

# Metrics are computed at every K up to max_k; tables show table_k.
max_k: 30
table_k: 10
# null for all, or names from `spade-eval metrics` and of your own, as in [all, "lab:mine"].
metrics: null
# What counts as expected: an algorithm, or `category` for all items that share one with the history.
primitive: popularity
# The algorithm whose lists draw the curve for the lift. null is EASE, tuned for NDCG, or a sparse
# model where EASE does not fit.
reference: null
# false fits no reference, and gives no lift.
lift: true
# false looks for no signs of a broken experiment.
checks: true
# true if your lists' scores and the primitive's are on one scale, for serendipity_gain.
shared_scale: false
# The algorithm in use. Your own lists and models then pass or fail against it, on these metrics.
gate: null
gate_on: [spade, ndcg]
# The loss that the gate allows, as in { ndcg: 1% }. By default 2% of NDCG, and 5% of any other.
tolerance: {}
# Algorithms that are one method at several settings, as in { mine: [mine_1, mine_2] }. Tables show
# the first of each, and the methods are compared at the same accuracy.
methods: {}
# An algorithm to re-rank by MMR, SOG and a popularity penalty, which become three more methods.
rerank_baselines: null
# How algorithms are called in tables and figures, as in { mine: "Our model" }.
names: {}

# These values are SPADE's definition. With any other, there is no verdict against the paper.
spade:
  alpha: 1.0 # smoothing; more of it damps the similarity of rare items
  similarity: ppmi # or npmi
  statistics: train # or history: count both axes on the test users' histories
  aggregate: mean # or sum, over a user's hits
  weight: 0.5 # the similarity axis's share of the distance

# Files in data_dir/<data set>/ are used in place of a download, and never changed.
data_dir: data
cache_dir: downloads
results_dir: results
# MIND is downloaded only once you have read its licence and written [mind] here.
accept_licenses: []
# The most threads that one job asks for. On a cluster, stay within one node's cores.
max_threads: 8
# On a cluster, spread the scoring of one split over this many jobs. The results are the same.
shards: 1

# threshold: the lowest rating that counts. core: the k of the k-core.
# max_users: the paper's cap; null uses all users.
data:
  citeulike: { core: 5 }
  mind: { core: 5, max_users: 10000, impressions: shown } # or clicked, the sound choice for new work
  ml-1m:
    threshold: 4
    core: 5
    case_studies:
      - { user: "1874", item: "3474", label: Sci-Fi }
      - { user: "2186", item: "3896", label: Crime }
  ml-20m: { threshold: 4, core: 5, max_users: 10000 }
  netflix: { threshold: 4, core: 5, max_users: 10000 }
  # Your own log:
  # shop:
  #   path: ratings.csv
  #   columns: { user: customer, item: sku, rating: stars } # unless they have the usual names
  #   threshold: 4
  #   features: categories.csv
  #   split: time # or leave-last-out; the default, users, is the paper's split
  #   cutoff: [2024-05-06, 2024-05-13] # several make a backtest
  #   horizon: 7d # how long after a cutoff the test lasts
  # Your own split or, with {seed}, your own folds:
  # folds:
  #   train: folds/{seed}/train.csv
  #   test: folds/{seed}/test.csv

models:
  ease: { l2: 1000 }
  slim: { l1: 0.0005, l2: 0.00005 }
  itemknn: { neighbours: 200 }
  als: { factors: 64, regularization: 0.05, iterations: 15 }
  userknn: { neighbours: 50 }
  # A variant names its model. `rerank` is the strength of the pull away from the front.
  # ease_far: { model: ease, rerank: 0.5 }
  # Your own class, from lab.py beside this file:
  # mine: { model: "lab:Mine", power: 2 }

# Outside lists, made from the splits that `snakemake splits` exports. Add the name to `algorithms`.
# For example: { mine: "my-lists/{dataset}/seed-{seed}.csv" }
lists: {}

# Optional studies, which can also be given as targets; see docs/studies.md. Their settings follow.
studies: []
sensitivity:
  alphas: [0, 0.1, 10]
  weights: [0.1, 0.25, 0.75, 0.9]
  sample_shares: [0.25, 0.5] # each refits every model
  primitives: [itemknn, userknn, category]
audit:
  thresholds: [0.05, 0.2] # cheats withhold the items this near the front
tradeoff:
  model: ease
  strengths: [0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 4]
  max_ndcg_loss: 0.04 # on validation users; leave a margin below what you can afford
tuning:
  metric: ndcg # any metric, model_lift or spade_lift
  # The models that the study tunes. {} is a model's built-in grid, which docs/studies.md lists.
  # Values that you give replace those of their key, as in ease: { l2: [50, 500] }.
  grids: { ease: {}, slim: {}, itemknn: {} }
