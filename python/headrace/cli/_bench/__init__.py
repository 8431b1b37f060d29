"""Measures the usual training pipeline on Headrace and on its peers."""
