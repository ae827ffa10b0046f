"""How a person feels over time, and where they can get help."""
