"""The reward catalogue: one file per reward, in folders by task."""
