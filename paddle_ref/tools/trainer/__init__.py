"""``paddle-ref train``, ``eval`` and ``infer``: image classification from PaddleClas's configs."""
