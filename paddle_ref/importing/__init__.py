"""Import machinery: lazy loading, the alias ``paddle``, and telling our files from the user's."""
