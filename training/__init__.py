"""Scripts that refit the shipped heads: `python -m training.NAME DATA_FOLDER`."""
