"""The device ``paddle:DEVICE``, which runs each kernel on the installed real PaddlePaddle."""
