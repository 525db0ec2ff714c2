"""What Python users call: the Evaluator, its results, and re-ranking."""
