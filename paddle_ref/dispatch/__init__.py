"""Dispatch, through which ops run: choose a kernel, transform its inputs, and launch it."""
