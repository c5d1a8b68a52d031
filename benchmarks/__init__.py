"""Measurements of pgbidir. README.md has the commands."""
