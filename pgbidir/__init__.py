"""Pointer-generator summarization with a forward and a backward decoder."""
