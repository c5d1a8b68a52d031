"""Summaries that need no training."""
