"""Theorem 2, measured on problems whose true posterior is known."""
