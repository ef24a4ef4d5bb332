"""Readers of other formats, for `vlrl data convert`. One file a format."""
