"""The proxy, the REST API and the web page. The command line imports this file, so it imports nothing."""

# The person whose personal key is also the operator's, and whom the command line means by default.
OWNER = "owner"
