"""Policies, the rerank and the Engine."""
