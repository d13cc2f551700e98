"""``paddle-ref conform``, and the cases that it shares with the tests of the kernels."""
