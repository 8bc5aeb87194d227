"""Sources to passages to vectors to a store on disk."""
