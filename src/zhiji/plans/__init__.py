"""Events, goals and reminders."""
