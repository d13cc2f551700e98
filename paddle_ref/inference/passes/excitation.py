"""A squeeze-and-excitation block with a shortcut reads its image twice, where once would do."""

from dataclasses import replace

from paddle_ref.inference.graph import Graph
from paddle_ref.inference.passes.editor import Editor, other_input
from paddle_ref.inference.passes.target import Target
from paddle_ref.kernels.fused import Activation


def squeeze_excitation_fuse_pass(graph: Graph, target: Target) -> Graph:
    """``x + x * gate`` is ``x * (gate + 1)``, and the op that makes the gate can add the 1."""
    editor = Editor(graph, target)
    for gate in editor.each("fused_conv2d", "fc"):
        product = editor.follower(gate)
        add = product and product.op == "multiply" and editor.follower(product)
        if not (product and add) or add.op != "add":
            continue
        x = other_input(product, gate.outputs[0])
        has_legacy_axis = any(node.attrs.get("axis", -1) != -1 for node in (product, add))
        if other_input(add, product.outputs[0]) == x and not has_legacy_axis:
            activation = gate.attrs.get("activation", Activation())
            attrs = {**gate.attrs, "activation": activation._replace(shift=activation.shift + 1)}
            new = [replace(gate, attrs=attrs), replace(product, outputs=add.outputs)]
            editor.replace([gate, product, add], new)
    return editor.graph()
