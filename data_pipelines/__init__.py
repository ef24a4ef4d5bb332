"""The catalogue of data readers and generators."""
