"""What is believed about a person, how they want replies, and guesses from tool calls."""
