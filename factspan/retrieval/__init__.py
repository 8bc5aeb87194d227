"""Dense search and the passage reranker."""
