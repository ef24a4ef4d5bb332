import hashlib


def derive_seed(*parts: int | str) -> int:
    """A seed that depends on these parts alone, so that batching and resuming change no draw."""
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:8]) >> 1
