"""Scoring a policy on examples, and saying how sure the result is."""
