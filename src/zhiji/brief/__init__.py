"""What the model is told in a turn."""
