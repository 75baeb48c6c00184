/* Kernels in NEON intrinsics, validated on any machine through qemu.
 *
 *     aarch64-linux-gnu-gcc -O2 -static -I"$(acl-validate include-dir)" examples/neon.c -o neon
 *     acl-validate run --backend 'exec:qemu-aarch64 -cpu cortex-a57 ./neon'
 */
#include <acl_validate.h>
#include <arm_neon.h>

/* The tail is loaded as a whole vector, so the kernel declares that it reads up to 12 bytes past each input. */
static void add(aclv_call *call) {
    const float *x = (const float *)aclv_input(call, "x")->data;
    const float *y = (const float *)aclv_input(call, "y")->data;
    float *out = (float *)aclv_output(call, 0)->data;
    const int64_t size = aclv_output(call, 0)->size;
    const int relu = aclv_is(call, "activation", "relu");

    for (int64_t i = 0; i < size; i += 4) {
        float32x4_t sum = vaddq_f32(vld1q_f32(x + i), vld1q_f32(y + i));
        if (relu) sum = vmaxq_f32(sum, vdupq_n_f32(0));
        if (i + 4 <= size) {
            vst1q_f32(out + i, sum);
        } else {
            memcpy(out + i, &sum, (size_t)(size - i) * sizeof(float));
        }
    }
}

/* 2x2 windows at stride 2, channels last: four channels at a time, and the rest one by one. */
static void max_pool_2x2(aclv_call *call) {
    const aclv_tensor *x = aclv_input(call, "x"), *out = aclv_output(call, 0);
    const int64_t channels = x->shape[3];
    float *result = (float *)out->data;

    for (int64_t n = 0; n < out->shape[0]; n++) {
        for (int64_t h = 0; h < out->shape[1]; h++) {
            for (int64_t w = 0; w < out->shape[2]; w++, result += channels) {
                const float *top = (const float *)x->data + n * x->strides[0] + 2 * (h * x->strides[1] + w * channels);
                const float *bottom = top + x->strides[1];
                int64_t c = 0;
                for (; c + 4 <= channels; c += 4) {
                    const float32x4_t upper = vmaxq_f32(vld1q_f32(top + c), vld1q_f32(top + channels + c));
                    const float32x4_t lower = vmaxq_f32(vld1q_f32(bottom + c), vld1q_f32(bottom + channels + c));
                    vst1q_f32(result + c, vmaxq_f32(upper, lower));
                }
                for (; c < channels; c++) {
                    const float taps[4] = {top[c], top[channels + c], bottom[c], bottom[channels + c]};
                    result[c] = vmaxvq_f32(vld1q_f32(taps));
                }
            }
        }
    }
}

ACLV_BACKEND(backend, "neon") {
    backend->target = "arm";
    backend->nan = "propagate";

    aclv_kernel *kernel = aclv_add(backend, "add", add, "x y activation", "float32");
    aclv_only(kernel, "activation", "none relu");
    aclv_only(kernel, "broadcast", "false");
    kernel->overread = 12;

    kernel = aclv_add(backend, "max_pool", max_pool_2x2, "x", "float32");
    kernel->layouts = "NHWC";
    aclv_only(kernel, "rank", "4");
    aclv_only(kernel, "kernel", "2x2");
    aclv_only(kernel, "stride", "2x2");
}
