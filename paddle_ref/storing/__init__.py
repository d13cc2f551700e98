"""How bytes get to disk and back safely: whole files, pickles, and Paddle's binary tensors."""
