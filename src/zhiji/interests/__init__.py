"""What a person likes to talk about."""
