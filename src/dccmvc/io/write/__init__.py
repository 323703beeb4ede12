"""Atomic files, CSV, and results in an AnnData or MuData."""
