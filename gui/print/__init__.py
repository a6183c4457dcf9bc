"""The Print page: what goes on paper, and whether it will survive."""
