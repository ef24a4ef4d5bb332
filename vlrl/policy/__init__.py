"""The VLM wrapper. Its modules import torch, except for `families` and `source`."""
