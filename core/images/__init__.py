"""Reading pictures and datasets, and splitting them."""
