"""The LUTA paper's tables and figures, and studies of one attack. `catalogue` lists them."""
