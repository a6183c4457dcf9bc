"""The Lab page: the experiments, and taking a perturbation apart by hand."""
