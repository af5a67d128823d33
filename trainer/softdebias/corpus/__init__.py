"""Text in, a memory-mapped array of word numbers out."""
