"""The one road to every computation: choose a kernel, transform its inputs, run it."""
