"""Removes the attributes that do not affect an op's result in inference.

Only attributes that are known to be harmless are removed. If an op has any other attribute that its
function does not take, the op is reported as unsupported.
"""

from dataclasses import replace

from paddle_ref.inference.graph import Node

# Where an op came from, how to speed it up, or what only gradients need.
_HARMLESS = """
    struct_name op_role op_role_var op_namescope op_callstack op_device with_quant_attr name
    origin_id chunk_id stop_gradient persistable place place_type force_cpu infer_flags
    use_cudnn use_mkldnn use_onednn mkldnn_data_type onednn_data_type use_quantizer use_addto
    workspace_size_MB exhaustive_search force_fp32_output x_data_format y_data_format out_threshold
    Scale_in Scale_in_eltwise Scale_out Scale_weights Scale_x Scale_y scale_x scale_y scale_out
    fuse_alpha fuse_beta fuse_brelu_threshold sparse is_sparse is_distributed remote_prefetch
    numeric_stable_mode stable sorted
"""
HARMLESS = frozenset(_HARMLESS.split())
# Switches of Paddle's own fusions, which are harmless while they are off.
_OFF = """
    fuse_relu fuse_brelu fuse_activation fuse_with_relu fuse_residual_connection
    fuse_relu_before_depthwise_conv fused_reshape_X fused_reshape_Y fused_reshape_Out
    fused_transpose_X fused_transpose_Y fused_transpose_Out
"""
OFF = frozenset(_OFF.split())


def simplified(node: Node) -> Node | None:
    """The op as the graph keeps it, or None if its result is its input."""
    attrs = {
        name: value
        for name, value in node.attrs.items()
        if name not in HARMLESS and (name not in OFF or value)
    }
    is_test = attrs.pop("is_test", False)
    match node.op:
        case "dropout" if is_test and node.inputs[0]:
            if attrs.get("mode") == "upscale_in_train":
                return None
            if isinstance(attrs["p"], int | float):
                attrs = {"scale": 1 - attrs["p"], "bias": 0.0, "bias_after_scale": True}
                return Node("scale", node.inputs[:1], node.outputs[:1], attrs, node.source)
        case "dropout":
            attrs["is_test"] = False
        case "share_data" if node.inputs[0]:
            return None
        case "batch_norm":
            attrs.pop("momentum", None)
            is_test &= not attrs.pop("trainable_statistics", False)
            if not attrs.pop("use_global_stats", False) and not is_test:
                attrs["is_test"] = False
        case "rnn":
            attrs.pop("seed", None)
            if attrs.pop("dropout_prob", 0) and not is_test:
                attrs["is_test"] = False
        case "full_with_tensor":
            return replace(node, op="full", attrs=attrs)
        case "full_int_array":
            values = attrs.pop("value")
            attrs |= {"shape": [len(values)], "values": values}
            return replace(node, op="assign_value", attrs=attrs)
    return replace(node, attrs=attrs)
