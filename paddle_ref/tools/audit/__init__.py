"""``paddle-ref audit``: what in an exported model would fall back, without running it."""
