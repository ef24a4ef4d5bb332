# Box a named shape with SmolVLM-256M and the iou reward, on a laptop's CPU.
model: HuggingFaceTB/SmolVLM-256M-Instruct
data: {generate: shapes, n: 312}  # three questions on each of 104 images
held_out: 0.31
max_answer_tokens: 20
rewards: [iou]
stages:
  # SmolVLM starts to use the image suddenly, at a step that depends on the seed. Until it does,
  # GRPO can only teach it where boxes usually lie.
  - kind: supervised
    steps: 200
    stop_at: {reward: 0.3, every: 10, examples: 24}
    prompts_per_step: 6
    keep_media_together: true
    learning_rate: 1.0e-3
    warmup_steps: 10
  - kind: grpo
    steps: 50
    prompts_per_step: 6
    keep_media_together: true
    learning_rate: 1.0e-4
    schedule: linear
