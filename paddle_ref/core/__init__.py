"""The nouns: place, dtype, layout, storage, tensor data, flags and errors."""
