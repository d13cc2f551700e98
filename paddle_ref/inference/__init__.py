"""``paddle.inference``: running exported models."""
