import os

import pytest


def require(present, reason):
    """Skips a test that lacks something from outside the repository; in CI, which has it all, fails it."""
    if not present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
