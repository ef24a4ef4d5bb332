"""Runnable recipes, found by name: `vlrl train quickstart`."""
