"""Tables, migrations and encryption. Nothing here knows what a record means."""
