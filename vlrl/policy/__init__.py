"""The wrapper over transformers: prompts, vision features, prefix packing and log-probs."""
