"""What to raise with a person and when: check-ins, openings and onboarding."""
