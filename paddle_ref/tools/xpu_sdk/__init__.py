"""``paddle-ref xpu-sdk``: resolve, fetch, unpack and lay out the Kunlun SDK for a CMake build."""
