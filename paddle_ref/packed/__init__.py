"""Libraries that pack a weight once and multiply by it many times."""

from paddle_ref.packed import mkl_rnn
