"""Pointer-generator summarization with a forward and a backward decoder."""

__version__ = "0.1.0"
