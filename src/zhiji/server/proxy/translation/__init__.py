"""Serves Responses and Messages from an upstream that speaks only chat completions.

LiteLLM translates between these too, but only inside its own client, which would take the place of the relay.
"""
