"""The LUTA paper's physical evaluation (appendix A-7): show each print, and score what the camera saw."""
