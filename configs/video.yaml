# Say when a shape moves, with SmolVLM2-256M. A short trial of video training on a CPU.
model: HuggingFaceTB/SmolVLM2-256M-Video-Instruct
# Each frame costs a vision pass, so this is small. To learn the task, raise n, fps and the steps.
data: {generate: moving_shapes, n: 28}
held_out: 0.29
video: {fps: 0.5, max_frames: 4}
max_answer_tokens: 16
stages:
  - {kind: supervised, steps: 8, prompts_per_step: 2, keep_media_together: true}
  - {kind: grpo, steps: 5, prompts_per_step: 2, keep_media_together: true}
