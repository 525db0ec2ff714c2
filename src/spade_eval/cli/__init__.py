"""The spade-eval command."""
