"""This folder is on the path of the processes that a script starts, so they get paddle_ref too."""

import sys

import paddle_ref
from paddle_ref.importing.alias import Alias

sys.meta_path.insert(0, Alias())
sys.modules[__name__] = paddle_ref
