"""The Python interface to the commands. Import its names from `softdebias`."""
