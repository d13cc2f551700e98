"""What ``import`` gives a program: our parts on first use, us as Paddle, and where we are."""
