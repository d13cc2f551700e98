"""``paddle-ref diff``: the first op at which two devices part."""
