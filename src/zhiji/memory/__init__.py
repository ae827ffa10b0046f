"""What is true now, and what is relevant."""
