// What the families share: listing kernels, and calling one of ACL's functions on a case's tensors.
#pragma once

#include <acl_validate.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "arm_compute/core/Types.h"
#include "arm_compute/function_info/ActivationLayerInfo.h"
#include "arm_compute/runtime/IFunction.h"
#include "arm_compute/runtime/Tensor.h"

using namespace arm_compute;

using Sizes = std::vector<int64_t>;  // outermost axis first, as NumPy has them

// Ends a call as unsupported.
struct Refusal {
    std::string why;
};

// ACL's enable_fast_math, which `acl:fast_math` asks for through the environment.
bool fast_math();

void require(bool condition, const char *why);
void check(const Status &status);

// How ACL is to see a tensor, where that is not how the case has it.
struct View {
    std::optional<Sizes> shape;
    std::optional<DataType> type;
    std::optional<QuantizationInfo> quantization;
    std::vector<int> order;  // an input's axes are first put in this order
    size_t skip = 0;         // elements of an input before the part that ACL gets
    size_t channels = 1;     // 2 for complex numbers
    bool copy = false;       // for an input that ACL uses as its state, and writes to

    static View shaped(Sizes shape);
    static View typed(DataType type, std::optional<QuantizationInfo> quantization = {});
    static View ordered(std::vector<int> order);
};

// One call of a kernel.
class Job {
public:
    explicit Job(aclv_call *call);
    ~Job();

    const std::string dtype;
    const DataLayout layout;
    bool quantized() const { return dtype[0] == 'q'; }

    int whole(const char *name, int index = 0) const;
    float real(const char *name, int index = 0) const;
    int count(const char *name) const;
    bool is(const char *name, const char *value) const;
    Sizes shape(const char *input) const;
    const aclv_tensor *given(const char *input) const;
    const aclv_tensor &result(int position = 0) const;

    int axis(int numpy_axis, size_t rank) const;  // ACL counts from the innermost
    ConvertPolicy overflow() const;
    ActivationLayerInfo activation() const;
    PadStrideInfo window(DimensionRoundingType rounding = DimensionRoundingType::FLOOR) const;
    Padding3D padding_3d() const;
    Size2D size_2d(const char *name) const;
    Size3D size_3d(const char *name) const;

    Tensor *in(const char *name, const View &view = {});  // null for an absent input
    Tensor *out(int position = 0, const View &view = {});
    Tensor *constant(const std::vector<int32_t> &values, DataType type);
    Tensor *scratch(const Sizes &shape);  // of float32, and zeroed
    Tensor *indices_out(int position, DataType type);  // of 32 bits, for an output of int64
    bool keeps_quantization(const char *input) const;  // whether the output's is the same

    // For the many functions whose validate() and configure() take the same arguments. ACL's release builds
    // have no asserts, so validate() always comes first.
    template <class Function, class... Arguments> void run(Arguments... arguments) {
        check(Function::validate(described(arguments)...));
        run_unchecked<Function>(arguments...);
    }

    template <class Function, class... Arguments> void run_unchecked(Arguments... arguments) {
        Function function;
        function.configure(arguments...);
        execute(function);
    }

    // Gives the tensors their memory, and runs a configured function.
    void execute(IFunction &function);

    static ITensorInfo *described(Tensor *tensor) { return tensor ? tensor->info() : nullptr; }
    template <class Other> static const Other &described(const Other &other) { return other; }

private:
    struct Bound;
    Bound &bind(const aclv_tensor &tensor, const std::string &name, const View &view);

    aclv_call *call_;
    std::vector<std::unique_ptr<Bound>> tensors_;
};

// A listed kernel. The methods declare its options.
struct Listed {
    aclv_kernel *kernel;

    Listed only(const char *name, const char *values) const;
    Listed layouts(const char *layouts = "NCHW NHWC") const;
    Listed ulps(double count) const;  // for a quantised output, steps
    // Convolutions and matrix products requantise with an integer multiplier and a shift: see
    // calculate_quantized_multiplier in ACL's src/core/utils/quantization/AsymmHelpers.cpp.
    Listed fixed_point() const;
    Listed algorithm(const char *name) const;
    // With fast math, ACL multiplies float32 in bfloat16 on processors that have it.
    Listed follows_fast_math() const;
    // For a kernel that ends in the vector logarithm, whose error is absolute and so is no count of ULPs.
    // `relative` is the tolerance that ACL's own test of that function has.
    Listed polynomial_log(double relative) const;
};

// `function` is the name of ACL's class, and becomes the kernel's. In `takes`, "x*" stands for x, x_scale and
// x_zero_point. The text of `op` and `function` must last.
Listed list(const char *op, const char *function, const std::string &takes, const std::string &dtypes,
            std::function<void(Job &)> run);

// A source file lists its kernels in a block that starts with FAMILY.
bool add_family(void (*list_kernels)());
#define FAMILY                                          \
    static void list_kernels();                         \
    static const bool added = add_family(list_kernels); \
    static void list_kernels()

// The errors of the vector functions in ACL's src/core/NEON/NEMath.inl. A relative error of 2^-24 is at most one ULP.

// vlogq_f32 evaluates one polynomial in the mantissa, whose large terms cancel. Over all 2^23 mantissas, the
// largest absolute error is 7.97e-6.
constexpr double LOG_ERROR = 8e-6;

// vpowq_f32 is exp(y * log(x)), so each unit of y makes that a relative error: 8e-6 / 2^-24.
constexpr double POW_ULPS_PER_EXPONENT = 134;

// vtanhq_f32 is (e^2x - 1) / (e^2x + 1) down to |x| = 0.005. Rounding e^2x moves that by 2^-25, which is 100 * 2^-24
// of 0.005. The linear coefficient of vexpq_f32, 10 * 2^-24 short of 1, adds 10.
constexpr double TANH_ULPS = 110;

inline const std::string FLOAT = "float32 ", QUANTIZED = "qasymm8 qasymm8_signed ";
