"""Commands and the site: what is built on top of the runtime."""
