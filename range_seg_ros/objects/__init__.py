"""Which surfaces make up each thing, what it stands on, and its box."""
