"""The groups of calls that hang off a `User`."""
