# Box a named shape with SmolVLM-256M and the iou reward, on a laptop's CPU.
model: HuggingFaceTB/SmolVLM-256M-Instruct
data: {generate: shapes, n: 240}
