"""One spelling, dates, secrets, and the words for attributes and relationships."""
