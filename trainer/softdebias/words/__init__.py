"""What a word is, and which row it has."""
