"""The basic types: place, dtype, layout, storage, tensor data, flags and errors."""
