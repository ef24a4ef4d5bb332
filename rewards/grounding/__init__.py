"""Rewards for boxes."""
