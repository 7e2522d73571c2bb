"""Scores, and rendered scenes to score on."""
