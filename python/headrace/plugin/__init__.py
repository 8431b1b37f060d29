"""Bridges to other frameworks. Each is imported by itself, and needs only its own framework."""
