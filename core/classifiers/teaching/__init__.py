"""Teaching a classifier. `loop.py` is the one training loop, which the defences use too."""
