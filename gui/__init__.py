"""The window, and sending sheets to a printer or a PDF."""
