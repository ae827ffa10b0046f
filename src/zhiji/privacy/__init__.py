"""Consent, spoken controls, forgetting and hiding."""
