"""The typed config, and the registry of named parts."""
