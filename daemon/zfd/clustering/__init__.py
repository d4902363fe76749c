"""Kinds of behaviour, found by clustering the FARM features."""
