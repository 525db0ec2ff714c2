"""Each study's table, figures and report section."""
