"""The Label Universal Targeted Attack (Akhtar et al., 2019)."""
