"""This folder is on the path of the processes that a script starts, so they get paddle_ref too."""

import sys

import paddle_ref
from paddle_ref.importing.alias import install

install()
sys.modules[__name__] = paddle_ref
