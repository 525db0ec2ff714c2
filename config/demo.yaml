# An offline run on generated data, through the same rules as the paper.
datasets: [generated]
seeds: [1]
max_k: 100 # deep enough for `score` to give these lists a model lift
results_dir: results/demo

data:
  generated:
    title: Demo
    generator: { users: 3000, items: 2000, mean_length: 25, clusters: 40, seed: 0 }
    threshold: 3
