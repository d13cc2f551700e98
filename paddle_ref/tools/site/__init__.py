"""The site: reading its pages, executing them, building them and checking them."""
