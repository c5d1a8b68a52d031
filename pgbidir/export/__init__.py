"""A SavedModel for TensorFlow Serving. Start reading at `saving.py`."""
