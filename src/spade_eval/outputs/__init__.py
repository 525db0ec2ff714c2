"""Writing into users' folders: we replace or remove only what we wrote."""
