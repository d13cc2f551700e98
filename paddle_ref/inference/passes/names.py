"""Paddle's other names for our passes, and its passes for which we have no equivalent."""

# Paddle has a pass for each spelling of a pattern and each library. We have one for them all.
_OTHER_NAMES = {
    "identity_op_clean_pass": """simplify_with_basic_ops_pass delete_dropout_op_pass
        delete_dropout_op_x_pass delete_assign_op_pass identity_scale_op_clean_pass""",
    "conv_bn_fuse_pass": """conv_eltwiseadd_bn_fuse_pass depthwise_conv_bn_fuse_pass
        depthwise_conv_eltwiseadd_bn_fuse_pass conv2d_bn_fuse_pass conv2d_bn_onednn_fuse_pass
        conv2d_bias_bn_onednn_fuse_pass conv2d_bn_xpu_fuse_pass""",
    "conv_transpose_bn_fuse_pass": """conv_transpose_eltwiseadd_bn_fuse_pass
        conv2d_transpose_bn_fuse_pass conv2d_transpose_bias_bn_fuse_pass""",
    "conv_bias_onednn_fuse_pass": "conv2d_bias_fuse_pass conv2d_add_fuse_pass",
    "conv_transpose_bias_onednn_fuse_pass": "conv2d_transpose_bias_fuse_pass",
    "conv_elementwise_add_onednn_fuse_pass": "conv_elementwise_add_fuse_pass",
    "conv_activation_onednn_fuse_pass": "conv2d_add_act_fuse_pass",
    "fc_fuse_pass": "matmul_add_act_fuse_pass matmul_elementwise_add_fuse_pass",
    "fc_activation_fuse_pass": "fc_act_onednn_fuse_pass",
}
OURS_FOR = {other: ours for ours, others in _OTHER_NAMES.items() for other in others.split()}

# Scripts delete these passes to work around bugs in Paddle, so we give no warning.
_NO_TWIN = """
    add_norm_fuse attention_lstm_fuse batch_norm_act_fuse common_subexpression_elimination
    conv2d_xpu_fuse conv3d_bias_fuse conv_concat_activation_onednn_fuse
    conv_elementwise_add2_act_fuse conv_elementwise_add_act_fuse delete_quant_dequant_linear_op
    delete_weight_dequant_linear_op depthwise_conv_onednn elementwise_act_onednn_fuse
    embedding_eltwise_layernorm_fuse fc_gru_fuse fc_lstm_fuse fc_onednn fc_onednn_enable fc_xpu_fuse
    gpu_cpu_flatten2_matmul_fuse gpu_cpu_map_matmul_to_mul gpu_cpu_map_matmul_v2_to_matmul
    gpu_cpu_map_matmul_v2_to_mul gpu_cpu_reshape2_matmul_fuse gpu_cpu_squeeze2_matmul_fuse inplace
    interpolate_onednn is_test layer_norm_fuse matmul_activation_fuse matmul_reshape_add_fuse
    matmul_scale_fuse matmul_transpose_reshape_fuse matmul_transpose_reshape_onednn_fuse
    matmul_v2_scale_fuse memory_optimize mul_gru_fuse mul_lstm_fuse onednn_placement
    operator_reshape_onednn_fuse operator_scale_onednn_fuse operator_unsqueeze_onednn_fuse
    repeated_fc_relu_fuse reshape_transpose_matmul_fuse runtime_context_cache scale_matmul_fuse
    self_attention_fuse seq_concat_fc_fuse seqconv_eltadd_relu_fuse seqpool_cvm_concat_fuse
    shuffle_channel_detect softplus_activation_fuse squared_mat_sub_fuse
    squeeze_transpose_onednn_fuse transfer_layout transpose_flatten_concat_fuse
"""
NO_TWIN = frozenset(f"{stem}_pass" for stem in _NO_TWIN.split())


def our_name(name: str) -> str:
    """The name under which we know a pass. oneDNN was once called MKL-DNN."""
    name = str(name).replace("mkldnn", "onednn")
    return OURS_FOR.get(name, name)
