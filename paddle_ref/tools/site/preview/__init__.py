"""``docs preview``: a pull request's site, and what it changes."""
