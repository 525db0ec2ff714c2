# What is known of the paper's results (arXiv 2609.31164), from two summaries of it.
# Only the comparison with the paper reads this file. Values are text, to keep their printed digits.
k: 10
# The data sets whose cells were looked at in choosing spade_fitted and spade_swapped.
fitted_on: [citeulike, ml-1m]
# The paper's formula is not known, and is probably not ours.
not_comparable: [cooccurrence]

# A run that departs from this gets no verdict.
protocol:
  data: { core: 5, split: users, train_share: 0.8, history_share: 0.8 }
  spade: { alpha: 1, similarity: ppmi, statistics: train, aggregate: mean, weight: 0.5 }
  primitive: popularity
  models:
    ease: { class: EASE, l2: 1000 }
    slim: { class: SLIM, l1: 0.0005, l2: 0.00005 }
    itemknn: { class: ItemKNN, neighbours: 200 }
    popularity: { class: Popularity }
    random: { class: Random }
  # Ours, as the paper may have tuned EASE. Another grid costs only these rows their verdict.
  ease_tuned: { class: EASE, grid: { l2: [10, 30, 100, 300, 1000, 3000] }, metric: ndcg }

datasets:
  citeulike:
    title: CiteULike
    data: { threshold: null, max_users: null }
    cells:
      spade: { ease: "0.406", popularity: "0.016", random: "0.008" }
      primitivity: { random: "5.496" }
  mind:
    title: MIND
    data: { threshold: null, max_users: 10000, impressions: shown }
    # The cells that were looked at in choosing to count every item shown.
    fitted_to: [ndcg]
    note: The two summaries give Random's SPADE on MIND as 0.0037 and as 0.0036.
    cells:
      spade: { ease: "0.2345", popularity: "0.037", random: "0.0037" }
      primitivity: { random: "5.499" }
      ndcg: { ease: "0.5286", random: "0.0006" }
      cooccurrence: { random: "0.282" }
  ml-1m:
    title: ML-1M
    data: { threshold: 4, max_users: null }
    cells:
      spade: { ease: "0.101", popularity: "0.031", random: "0.014" }
      primitivity: { random: "5.477" }
      ndcg: { ease: "0.335" }
      novelty: { ease: "1.09" }
    case_studies:
      - { user: "1874", item: "3474", popularity: 0.005, similarity: 0.46, farthest: true }
      - { user: "2186", item: "3896", popularity: 0.05, similarity: 0.38, farthest: false }
  ml-20m:
    title: ML-20M
    data: { threshold: 4, max_users: 10000 }
    cells:
      spade: { ease: "0.132", popularity: "0.032", random: "0.003" }
      primitivity: { random: "5.496" }
  netflix:
    title: Netflix
    data: { threshold: 4, max_users: 10000 }
    cells:
      spade: { ease: "0.127", popularity: "0.029", random: "0.004" }
      primitivity: { random: "5.498" }
