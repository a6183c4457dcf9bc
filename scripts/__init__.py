"""Programs that make files which ship with Foolprint. Run them from the checkout with `python -m`."""
