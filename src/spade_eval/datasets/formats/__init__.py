"""One module per data format. `source.Source` says what each provides."""
