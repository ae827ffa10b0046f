"""What to raise, and when."""
