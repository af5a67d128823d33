"""The planted-bias test: one word gets a spelling for each class, and all should end alike."""
