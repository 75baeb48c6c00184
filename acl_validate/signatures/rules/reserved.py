"""The names that a user's operator cannot have: those of the first release's operators.

The list never grows. A later built-in operator gives way to a user's of the same name, which may be the older one.
"""

_NAMES = """
abs adaptive_avg_pool adaptive_max_pool add anchors argmax argmin attention avg_pool batch_norm batch_to_space
bitwise_and bitwise_not bitwise_or bitwise_xor bounding_box_transform cast ceil channel_shuffle clamp col2im concat
conv conv_transpose cos crop_and_resize depth_to_space dequantize div elu equal erf exp fft fill flatten floor
fold_batch_norm fully_connected gather gather_elements gather_nd gelu gemm gemm_output_stage global_avg_pool
global_max_pool greater greater_equal group_norm hard_sigmoid hard_swish im2col instance_norm integer_gemm
l2_normalize l2_pool layer_norm leaky_relu less less_equal linear local_response_norm log log_softmax logical_and
logical_not logical_or logical_xor lstm_cell matmul max_pool max_pool_with_indices max_unpool maximum mean_stddev_norm
minimum mul neg non_max_suppression not_equal pad permute pow prelu prior_box quantize range reciprocal reduce_max
reduce_mean reduce_min reduce_prod reduce_sum reduce_sum_square relu relu6 reorg reshape resize reverse rms_norm
rms_pool rnn_cell roi_align roi_pool rotary_embedding round rsqrt scaled_tanh scatter scatter_elements select sigmoid
sign sin slice softmax softplus space_to_batch space_to_depth split sqrt square squared_difference squeeze stack sub
swish tanh tile top_k unsqueeze unstack
"""
RESERVED_NAMES = frozenset(_NAMES.split())
