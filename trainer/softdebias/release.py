"""The version of this release. The package's metadata, runs and cards all take it from here."""

VERSION = "0.4.0"
