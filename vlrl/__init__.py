"""Train vision-language models with GRPO on verifiable visual rewards."""
