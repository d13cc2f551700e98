"""The command-line tools and the documentation site, which are built on top of the runtime."""
