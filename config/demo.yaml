# An offline run on generated data, through the same rules as the paper.
datasets: [generated]
seeds: [1, 2]
results_dir: results/demo

data:
  generated:
    title: Demo
    generator: { users: 2000, items: 800, mean_length: 50, clusters: 8, seed: 0 }
    threshold: 3
