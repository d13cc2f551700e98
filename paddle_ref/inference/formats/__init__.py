"""Reads and writes exported models. Both of Paddle's file formats become the same ``Graph``."""

from paddle_ref.inference.formats.files import find_model
from paddle_ref.inference.formats.host import host_nodes
from paddle_ref.inference.formats.model import load_model, read_program
from paddle_ref.inference.formats.shape_ranges import read_shape_ranges
