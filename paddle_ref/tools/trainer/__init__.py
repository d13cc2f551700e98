"""``train``, ``eval``, ``export`` and ``infer``: image classifiers from PaddleClas's configs."""
