"""The Attack page: say what to train, watch it converge, and keep the runs."""
