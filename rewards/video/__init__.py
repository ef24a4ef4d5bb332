"""Rewards for finding moments in video."""
