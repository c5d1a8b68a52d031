"""What a summary is scored by."""
