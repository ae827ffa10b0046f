"""The public API over HTTP, under /api."""
