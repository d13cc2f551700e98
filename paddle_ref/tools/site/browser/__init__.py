"""What runs in the reader's browser. The site gets these files as they are."""
