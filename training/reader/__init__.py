"""Trains the reader: `python -m training.reader DATA_FOLDER`."""
