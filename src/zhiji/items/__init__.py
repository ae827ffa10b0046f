"""A host's own values, by namespace and key."""
