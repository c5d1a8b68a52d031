"""Hugging Face models: a writer, and the check of what any writer writes. They need the `pretrained` extra.

Its libraries take seconds to import, so each is imported by the function that uses it.
"""

PREFIX = "hf:"  # of a pretrained writer's name
