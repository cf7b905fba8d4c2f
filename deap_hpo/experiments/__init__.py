"""Searches described in TOML: the presets, and users' own files."""
