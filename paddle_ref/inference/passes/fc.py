"""Fusing a linear layer into ``fc``, and the rule that says which op patterns may be fused."""

from typing import Any

from paddle_ref.inference.graph import Graph, Node
from paddle_ref.inference.passes.editor import Editor, other_input
from paddle_ref.inference.passes.target import Target
from paddle_ref.kernels.fused import Activation


def fc_fuse_pass(graph: Graph, target: Target) -> Graph:
    """Turn a product with a weight, the addition of a bias and perhaps a relu into ``fc``."""
    editor = Editor(graph, target)
    for product in editor.each("matmul", "matmul_with_flatten"):
        weight = editor.constant(product.inputs[1])
        add = next((n for n in editor.readers(product.outputs[0]) if n.op == "add"), None)
        if weight is None or add is None:
            continue
        old, bias = [product, add], editor.constant(other_input(add, product.outputs[0]))
        if editor.follower(product) is not add:
            target.leave(old, "the product is also used elsewhere")
        elif bias is None:
            target.leave(old, "the bias is not a constant")
        elif reason := target.lacks("fc", weight.dtype.name):
            target.leave(old, reason)
        elif reason := outside_the_rule(editor, product, add):
            target.leave(old, reason, breaks_rule=True)
        else:
            attrs: dict[str, Any] = {"in_num_col_dims": _row_axes(editor, product)}
            if (relu := editor.follower(add)) and relu.op == "relu":
                old.append(relu)
                attrs["activation"] = Activation("relu")
            inputs = (*product.inputs, editor.new_weight("bias", bias.ravel()))
            editor.replace(old, [Node("fc", inputs, old[-1].outputs, attrs, product.source)])
    return editor.graph()


def outside_the_rule(editor: Editor, product: Node, add: Node) -> str | None:
    """Why ``fc`` would not compute what these two ops do, or ``None`` if it would."""
    operands = (*product.inputs, other_input(add, product.outputs[0]))
    weight, bias = (list(editor.shape(value) or ()) for value in operands[1:])
    row_axes, axis = _row_axes(editor, product), add.attrs.get("axis", -1)
    if product.attrs.get("transpose_x") or product.attrs.get("transpose_y"):
        return "an operand is transposed"
    if len(weight) != 2 or product.attrs.get("y_num_col_dims", 1) != 1:
        return f"the weight must be a matrix with y_num_col_dims 1, and its shape is {weight}"
    if row_axes < 1:
        return "x must be known to have an axis of rows"
    if axis not in (-1, row_axes):
        return f"the addition's axis is {axis}, and must be -1 or {row_axes}"
    if bias not in ([weight[1]], [1, weight[1]]):
        return f"the bias has shape {bias}, and must have [{weight[1]}] or [1, {weight[1]}]"
    if len(set(map(editor.dtype, operands))) > 1:
        return "x, the weight and the bias differ in dtype"
    return None


def _row_axes(editor: Editor, product: Node) -> int:
    """How many leading axes of ``x`` count its rows."""
    if product.op == "matmul":
        return len(editor.shape(product.inputs[0]) or ()) - 1
    return product.attrs.get("x_num_col_dims", 1)
