"""``paddle-ref audit``: find the ops of an exported model that fall back, without running it."""
