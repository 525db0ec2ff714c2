"""Data sets: downloads, published formats, the generator, filters and splitting."""
