"""Opening, decoding and committing files, whatever they hold."""
