"""Parametric models, their spaces and their combinations."""
