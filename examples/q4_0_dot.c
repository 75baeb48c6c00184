/* A dot product of q4_0 weights, as GGUF files hold them: once with float activations, and once with int8 ones.
 *
 *     cc -O2 -shared -fPIC -I"$(acl-validate include-dir)" examples/q4_0_dot.c -o libq4_0.so -lm
 *     acl-validate run --backend ./libq4_0.so
 *
 * Build it with -DSWAP_NIBBLES to see a failure.
 */
#include <acl_validate.h>
#include <math.h>

/* ---- The kernels. They know nothing of acl-validate. ---- */

enum { BLOCK = 32 };

typedef struct {
    uint8_t scale[2];         /* a float16 */
    uint8_t codes[BLOCK / 2]; /* weights 0 to 15 in the low nibbles, and 16 to 31 in the high ones */
} q4_0;

static float scale_of(const q4_0 *block) {
    const int bits = block->scale[0] | block->scale[1] << 8, exponent = bits >> 10 & 31, fraction = bits & 1023;
    const float size = exponent ? ldexpf((float)(1024 + fraction), exponent - 25) : ldexpf((float)fraction, -24);
    return bits >> 15 ? -size : size;
}

/* From -8 to 7. */
static int level_of(const q4_0 *block, int i) {
#ifdef SWAP_NIBBLES
    i ^= BLOCK / 2;
#endif
    return (i < BLOCK / 2 ? block->codes[i] & 15 : block->codes[i - BLOCK / 2] >> 4) - 8;
}

static float dot_float(const float *x, const q4_0 *row, int64_t blocks) {
    float total = 0;
    for (int64_t b = 0; b < blocks; b++, x += BLOCK) {
        float sum = 0;
        for (int i = 0; i < BLOCK; i++) sum += x[i] * (float)level_of(&row[b], i);
        total += sum * scale_of(&row[b]);
    }
    return total;
}

static float dot_int8(const float *x, const q4_0 *row, int64_t blocks) {
    float total = 0;
    for (int64_t b = 0; b < blocks; b++, x += BLOCK) {
        float largest = 0;
        int32_t sum = 0;
        for (int i = 0; i < BLOCK; i++) largest = fmaxf(largest, fabsf(x[i]));
        const float step = largest / 127, inverse = step > 0 ? 1 / step : 0;
        for (int i = 0; i < BLOCK; i++) sum += (int8_t)lrintf(x[i] * inverse) * level_of(&row[b], i);
        total += (float)sum * step * scale_of(&row[b]);
    }
    return total;
}

/* ---- The backend: block_matmul is one dot product for each row of a and each row of the weights. ---- */

typedef float (*dot_product)(const float *x, const q4_0 *row, int64_t blocks);

static void multiply(aclv_call *call, dot_product dot) {
    const aclv_tensor *a = aclv_input(call, "a"), *weights = aclv_input(call, "weights");
    const int64_t depth = a->shape[a->rank - 1], blocks = depth / BLOCK, columns = weights->shape[0];
    const float *x = (const float *)a->data;
    const q4_0 *rows = (const q4_0 *)weights->data; /* uint8 of (columns, 18 * blocks) */
    float *out = (float *)aclv_output(call, 0)->data;

    for (int64_t m = 0; m < a->size / depth; m++) {
        for (int64_t n = 0; n < columns; n++) *out++ = dot(x + m * depth, rows + n * blocks, blocks);
    }
}

static void with_floats(aclv_call *call) { multiply(call, dot_float); }
static void with_int8(aclv_call *call) { multiply(call, dot_int8); }

ACLV_BACKEND(backend, "q4_0") {
    aclv_kernel *kernel = aclv_add(backend, "block_matmul", with_floats, "a weights", "float32");
    kernel->name = "float";
    aclv_only(kernel, "format", "q4_0");

    kernel = aclv_add(backend, "block_matmul", with_int8, "a weights", "float32");
    kernel->name = "int8";
    kernel->input_precision = "int8/32";
    aclv_only(kernel, "format", "q4_0");
}
