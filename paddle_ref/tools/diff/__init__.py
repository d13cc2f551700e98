"""``paddle-ref diff``: find the first op whose results differ between two devices."""
