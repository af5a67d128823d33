"""The Python face of the commands. Import its names from `softdebias`."""
