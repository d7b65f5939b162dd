"""Dataframes, read into exact counts."""
