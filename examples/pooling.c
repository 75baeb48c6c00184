/* Max and average pooling in plain C.
 *
 *     cc -O2 -shared -fPIC -I"$(acl-validate include-dir)" examples/pooling.c -o libpooling.so
 *     acl-validate run --backend ./libpooling.so
 */
#include <acl_validate.h>
#include <math.h>

/* The taps of one window along one axis: [first, last) lie in the input, and `padded` in the input or its padding. */
typedef struct {
    int64_t first, last, padded;
} span;

typedef struct {
    int64_t size, kernel, stride, before, after;
} axis;

static axis read_axis(const aclv_call *call, int index) {
    axis a;
    a.size = aclv_input(call, "x")->shape[2 + index];
    a.kernel = aclv_int_at(call, "kernel", index);
    a.stride = aclv_int_at(call, "stride", index);
    a.before = aclv_int_at(call, "pads", 2 * index);
    a.after = aclv_int_at(call, "pads", 2 * index + 1);
    return a;
}

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

static span window(axis a, int64_t position) {
    const int64_t start = position * a.stride - a.before;
    span s;
    s.first = start < 0 ? 0 : start;
    s.last = least(start + a.kernel, a.size);
    s.padded = least(start + a.kernel, a.size + a.after) - start;
    return s;
}

static void pool(aclv_call *call) {
    const aclv_tensor *out = aclv_output(call, 0);
    const float *plane = (const float *)aclv_input(call, "x")->data;
    float *result = (float *)out->data;
    const axis rows = read_axis(call, 0), columns = read_axis(call, 1);
    const int average = !strcmp(call->op, "avg_pool");
    const int counts_padding = average && aclv_is(call, "divisor", "padded");

    for (int64_t p = 0; p < out->shape[0] * out->shape[1]; p++, plane += rows.size * columns.size) {
        for (int64_t i = 0; i < out->shape[2]; i++) {
            for (int64_t j = 0; j < out->shape[3]; j++) {
                const span r = window(rows, i), c = window(columns, j);
                const int64_t count = counts_padding ? r.padded * c.padded : (r.last - r.first) * (c.last - c.first);
                float sum = 0, largest = -INFINITY;
                for (int64_t h = r.first; h < r.last; h++) {
                    for (int64_t w = c.first; w < c.last; w++) {
                        const float value = plane[h * columns.size + w];
                        sum += value;
                        if (value > largest || isnan(value)) largest = value;
                    }
                }
                *result++ = average ? sum / (float)count : largest;
            }
        }
    }
}

ACLV_BACKEND(backend, "plain-c") {
    backend->nan = "propagate";

    /* The output's shape already reflects `rounding`, so the kernel handles it without reading it. */
    aclv_kernel *kernel = aclv_add(backend, "max_pool", pool, "x kernel stride pads rounding", "float32");
    aclv_only(kernel, "rank", "4");

    kernel = aclv_add(backend, "avg_pool", pool, "x kernel stride pads rounding divisor", "float32");
    aclv_only(kernel, "rank", "4");
    aclv_only(kernel, "divisor", "valid padded");
}
