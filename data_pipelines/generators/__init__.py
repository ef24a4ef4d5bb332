"""Generators of labelled pictures and clips, one file for each kind."""
