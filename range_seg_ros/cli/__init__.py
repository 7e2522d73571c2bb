"""The range-seg command."""
