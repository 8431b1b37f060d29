"""The folder that `headrace run` puts on PYTHONPATH, to reach child processes."""
