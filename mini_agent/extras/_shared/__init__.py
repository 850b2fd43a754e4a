"""Plumbing that several extras use. None of it teaches anything about agents."""
