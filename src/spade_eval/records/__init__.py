"""What we wrote and from what, so that we replace only our own files."""
