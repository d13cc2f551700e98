"""One function for each op, under Paddle's name and with Paddle's arguments."""
