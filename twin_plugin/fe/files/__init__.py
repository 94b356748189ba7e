"""What is written: decks, files for other programs, and the report."""
