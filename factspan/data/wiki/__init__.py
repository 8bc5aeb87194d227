"""MediaWiki dumps, and their wikitext as plain text."""
