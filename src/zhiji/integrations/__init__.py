"""Other programs and their formats. Each module imports its own optional dependency."""
