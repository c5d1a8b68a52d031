"""What summarizes: a checkpoint, a baseline or a pretrained writer, each behind `system.py`."""
