# Read bar charts with SmolVLM-256M, on a laptop's CPU.
model: HuggingFaceTB/SmolVLM-256M-Instruct
data: {generate: charts, n: 120}
