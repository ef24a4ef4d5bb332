"""Rewards for acting on screens."""
