"""What summarizes: a trained model or a baseline, each behind the one interface of `system.py`."""
