"""The cases that every check of a kernel uses."""
