"""The examples of docs/generation.md train a tiny T5."""

PROFILE = "tiny_profile"
