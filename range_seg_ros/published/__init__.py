"""The two published methods as they are printed. See docs/published.md."""
