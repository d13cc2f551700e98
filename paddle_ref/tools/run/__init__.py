"""``paddle-ref run``: an unchanged Paddle script, and a report of where each op ran."""
