"""Sentences from timestamped prompts."""
