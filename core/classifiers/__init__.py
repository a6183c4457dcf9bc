"""The model under attack: its description, weights, gradients and fast prediction."""
