"""Text in, readings out."""
