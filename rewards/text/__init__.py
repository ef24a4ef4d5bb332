"""Rewards for written answers and their form."""
