"""The proxy, the REST API and the web page."""
