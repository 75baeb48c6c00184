/* Validate C and C++ kernels with acl-validate. C99 or C++11, on a POSIX system; there is nothing to link.
 *
 *     static void relu(aclv_call *call) {
 *         const float *x = (const float *)aclv_input(call, "x")->data;
 *         const aclv_tensor *out = aclv_output(call, 0);
 *         for (int64_t i = 0; i < out->size; i++) ((float *)out->data)[i] = x[i] < 0 ? 0 : x[i];
 *     }
 *
 *     ACLV_BACKEND(backend, "mine") { aclv_add(backend, "relu", relu, "x", "float32"); }
 *
 * Build it as a shared library (--backend ./libmine.so) or as a program (--backend 'exec:./mine').
 * Names that end in an underscore are private. SPDX-License-Identifier: MIT
 */
#ifndef ACL_VALIDATE_H
#define ACL_VALIDATE_H

#include "acl_validate/system.h"

#define ACLV_PROTOCOL 1
#define ACLV_MAX_RANK 16

/* A tensor in the case's layout, outermost axis first. */
typedef struct aclv_tensor {
    void *data;
    const char *dtype;
    int rank;
    int64_t shape[ACLV_MAX_RANK];
    int64_t strides[ACLV_MAX_RANK]; /* in elements; C-contiguous unless the kernel is `strided` */
    int64_t size;                   /* the number of elements */
    size_t element_size;            /* in bytes */
} aclv_tensor;

/* One call of a kernel. */
typedef struct aclv_call {
    const char *op;
    const char *dtype;   /* the case's: that of the first input, unless that is packed */
    const char *layout;  /* "NCHW" or "NHWC" */
    const void *context; /* the kernel's */
    struct aclv_request_ *request_;
    int threads; /* the count to run with: one of those of --threads, or else 1 */
} aclv_call;

typedef void (*aclv_function)(aclv_call *call);

/* A kernel's options, which are those of the Python decorator. 0 or NULL means the default.
 * Text is not copied, so use literals. */
typedef struct aclv_kernel {
    const char *layouts;         /* "NCHW" (the default), "NHWC" or "NCHW NHWC" */
    const char *name;            /* tells several kernels of one operator apart */
    int strided;                 /* follows the inputs' strides */
    const char *accumulate;      /* a dtype */
    const char *input_precision; /* "tf32", "bfloat16", "int8/32", "int8/256", "int8/row" or "uint8/row" */
    const char *algorithm;       /* "winograd" or "fft" */
    double ulps;                 /* an approximation good to so many ULPs */
    const char *requantize;      /* "float" or "fixed_point" */
    int flush;                   /* flushes float16 subnormals */
    const char *nan;             /* overrides the backend's */
    struct {
        const char *policy; /* "Exact", "Absolute", "Relative" or "Ulp", in place of the derived bound */
        double limit, absolute, mismatches;
    } tolerance;
    size_t overread;     /* bytes past the end of each input that the kernel may read */
    size_t alignment;    /* of each tensor's data, in bytes, up to 4096; by default the element's size */
    const void *context; /* handed to the function in each call */
    const char *compute;   /* "float32": a 16-bit kernel works in this type, and rounds once */
    const char *summation; /* "sequential": long sums run one by one */
    const char *in_place;  /* the inputs that may be the same memory as the output: "x" or "x y" */
    int empty;             /* takes tensors with an axis of size 0 */
    int deterministic;     /* the same inputs give the same bits, at any thread count */

    aclv_function function_;
    struct aclv_text_ *declared_, *only_;
    char *takes_;
} aclv_kernel;

typedef struct aclv_backend {
    const char *version;
    const char *target; /* "cpu" by default */
    const char *nan;    /* "either" (the default), "propagate", "ignore" or "unchecked" */

    const char *const *settings; /* for the report's header: a name, its value, the next name, ..., NULL */

    aclv_kernel **kernels_;
    size_t count_;
} aclv_backend;

/* Starts the function that lists the kernels, and defines main(). Use it in one source file. */
#define ACLV_BACKEND(backend, name)                                                                                \
    static void aclv_list_(aclv_backend *backend);                                                                 \
    ACLV_EXPORT_ int acl_validate_serve(int requests, int replies);                                                \
    int acl_validate_serve(int requests, int replies) { return aclv_serve_(name, aclv_list_, requests, replies); } \
    int main(void) { return aclv_main_(acl_validate_serve); }                                                      \
    static void aclv_list_(aclv_backend *backend)

/* Lists a kernel. `takes` names the inputs and attributes that it handles, as a Python kernel's parameters do.
 * `takes` and `dtypes` are words with spaces between them. */
static inline aclv_kernel *aclv_add(aclv_backend *backend, const char *op, aclv_function function, const char *takes,
                                    const char *dtypes);

/* Narrows an attribute, "rank" or "broadcast" to some values, each spelt as in a case id: "2x2 3x3", "none relu". */
static inline void aclv_only(aclv_kernel *kernel, const char *name, const char *values);

/* NULL for an optional input that the case lacks, or for a position past the last output. */
static inline const aclv_tensor *aclv_input(const aclv_call *call, const char *name);
static inline const aclv_tensor *aclv_output(const aclv_call *call, int position);

/* Attributes. Flags read as 0 or 1. An unknown name, or the wrong kind of value, ends the call as an error. */
static inline int64_t aclv_int(const aclv_call *call, const char *name);
static inline double aclv_real(const aclv_call *call, const char *name);
static inline const char *aclv_string(const aclv_call *call, const char *name);
static inline int aclv_is(const aclv_call *call, const char *name, const char *value);

/* Attributes with several numbers, flattened: pads of two axes are top, bottom, left, right.
 * The count is 0 for an attribute that is none, or that the case lacks, such as x_scale in a float case. */
static inline int aclv_count(const aclv_call *call, const char *name);
static inline int64_t aclv_int_at(const aclv_call *call, const char *name, int index);
static inline double aclv_real_at(const aclv_call *call, const char *name, int index);

/* Declines the case, or reports that the kernel failed. Return from the kernel afterwards. */
static inline void aclv_unsupported(aclv_call *call, const char *format, ...) ACLV_PRINTF_(2, 3);
static inline void aclv_error(aclv_call *call, const char *format, ...) ACLV_PRINTF_(2, 3);

#include "acl_validate/serve.h"

#endif
