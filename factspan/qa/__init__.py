"""The closed-book model, the reader and their calibrators."""
