# Settings for a small model on a CPU, as eval/live.sh serves it.
temperature: 0
context-window: 8192
slots: 1
model-timeout: 10m
workers:
  # The agent is optional, and so small a model can repeat itself up to its output limit.
  search: {rounds: 2, time: 90s}
