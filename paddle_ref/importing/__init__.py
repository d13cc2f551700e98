"""What ``import`` gives a program: our parts on first use, and us under Paddle's name."""
