"""``paddle.Model``: ready-made loops that train, evaluate and run a network."""
