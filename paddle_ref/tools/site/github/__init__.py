"""``docs publish``: the trusted side, which puts sites and previews on GitHub Pages."""
