"""Tests Al-Sabahi et al.'s claims: trains, decodes and tabulates. benchmarks/README.md has the command."""
