"""Entry points that servers call by DALI's names."""
