"""``paddle.text``: decoding the best sequence of tags."""

from paddle_ref.eager.apply import apply
from paddle_ref.eager.tensor import Tensor
from paddle_ref.importing.stand_ins import missing_names as _missing_names
from paddle_ref.nn.layer import Layer

__all__ = ["ViterbiDecoder", "viterbi_decode"]


def viterbi_decode(
    potentials: Tensor,
    transition_params: Tensor,
    lengths: Tensor,
    include_bos_eos_tag: bool = True,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """The best score, and the best path of tags, of each sequence."""
    inputs = (potentials, transition_params, lengths)
    scores, paths = apply("viterbi_decode", *inputs, include_bos_eos_tag=include_bos_eos_tag)
    return scores, paths


class ViterbiDecoder(Layer):
    """A layer that calls ``viterbi_decode``, to find the best sequence of tags for each sample."""

    def __init__(
        self, transitions: Tensor, include_bos_eos_tag: bool = True, name: str | None = None
    ) -> None:
        super().__init__()
        self.transitions = transitions
        self.include_bos_eos_tag = include_bos_eos_tag

    def forward(self, potentials: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        return viterbi_decode(potentials, self.transitions, lengths, self.include_bos_eos_tag)


__getattr__ = _missing_names(globals())
