"""Users' files and objects become core types here, under one policy of repairs and refusals."""
