// Logic on bytes and on bits, comparisons, and selection.
#include "arm_compute/runtime/NEON/functions/NEBitwiseAnd.h"
#include "arm_compute/runtime/NEON/functions/NEBitwiseNot.h"
#include "arm_compute/runtime/NEON/functions/NEBitwiseOr.h"
#include "arm_compute/runtime/NEON/functions/NEBitwiseXor.h"
#include "arm_compute/runtime/NEON/functions/NEElementwiseOperations.h"
#include "arm_compute/runtime/NEON/functions/NELogical.h"
#include "arm_compute/runtime/NEON/functions/NESelect.h"
#include "bridge.h"

template <class Function> static void list_logical(const char *op, const char *name) {
    list(op, name, "x y", "bool uint8", [](Job &job) { job.run<Function>(job.in("x"), job.in("y"), job.out()); });
}

// The bitwise functions have no validate(). Their headers ask for U8 tensors of one shape.
template <class Function> static void list_bitwise(const char *op, const char *name) {
    list(op, name, "x y", "uint8", [](Job &job) {
        job.run_unchecked<Function>(job.in("x"), job.in("y"), job.out());
    }).only("broadcast", "false");
}

static void list_comparison(const char *op, ComparisonOperation operation) {
    list(op, "NEElementwiseComparison", "x* y*", FLOAT + QUANTIZED + "int32 uint8", [=](Job &job) {
        job.run<NEElementwiseComparison>(job.in("x"), job.in("y"), job.out(), operation);
        // ACL spells true as 255, and a bool as 1. Any other byte is left as it is.
        auto *truths = static_cast<uint8_t *>(job.result().data);
        std::replace(truths, truths + job.result().size, 255, 1);
    });
}

FAMILY {
    list("logical_not", "NELogicalNot", "x", "bool uint8",
         [](Job &job) { job.run<NELogicalNot>(job.in("x"), job.out()); });
    list_logical<NELogicalAnd>("logical_and", "NELogicalAnd");
    list_logical<NELogicalOr>("logical_or", "NELogicalOr");

    list("bitwise_not", "NEBitwiseNot", "x", "uint8",
         [](Job &job) { job.run_unchecked<NEBitwiseNot>(job.in("x"), job.out()); });
    list_bitwise<NEBitwiseAnd>("bitwise_and", "NEBitwiseAnd");
    list_bitwise<NEBitwiseOr>("bitwise_or", "NEBitwiseOr");
    list_bitwise<NEBitwiseXor>("bitwise_xor", "NEBitwiseXor");

    list_comparison("equal", ComparisonOperation::Equal);
    list_comparison("not_equal", ComparisonOperation::NotEqual);
    list_comparison("less", ComparisonOperation::Less);
    list_comparison("less_equal", ComparisonOperation::LessEqual);
    list_comparison("greater", ComparisonOperation::Greater);
    list_comparison("greater_equal", ComparisonOperation::GreaterEqual);

    list("select", "NESelect", "x y condition", FLOAT + "int16 uint8", [](Job &job) {
        job.run<NESelect>(job.in("condition"), job.in("x"), job.in("y"), job.out());
    }).only("broadcast", "false");
}
