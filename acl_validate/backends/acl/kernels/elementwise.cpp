// Functions of two operands. Their validate() refuses every fused activation, so none is declared.
#include "arm_compute/runtime/NEON/functions/NEArithmeticAddition.h"
#include "arm_compute/runtime/NEON/functions/NEArithmeticSubtraction.h"
#include "arm_compute/runtime/NEON/functions/NEElementwiseOperations.h"
#include "arm_compute/runtime/NEON/functions/NEPReluLayer.h"
#include "arm_compute/runtime/NEON/functions/NEPixelWiseMultiplication.h"
#include "bridge.h"

template <class Function> static void binary(Job &job) { job.run<Function>(job.in("x"), job.in("y"), job.out()); }

template <class Function> static void overflowing(Job &job) {
    job.run<Function>(job.in("x"), job.in("y"), job.out(), job.overflow());
}

static void multiply(Job &job) {
    job.run<NEPixelWiseMultiplication>(job.in("x"), job.in("y"), job.out(), 1.0f, job.overflow(),
                                       RoundingPolicy::TO_ZERO);
}

FAMILY {
    const std::string operands = "x* y* out* ", real = FLOAT + QUANTIZED, integers = "int32 int16 ";
    // Where the scales allow it, the quantised kernels of these three work in fixed point.
    list("add", "NEArithmeticAddition", operands + "overflow", real + integers + "uint8",
         overflowing<NEArithmeticAddition>)
        .fixed_point();
    list("sub", "NEArithmeticSubtraction", operands + "overflow", real + integers + "uint8",
         overflowing<NEArithmeticSubtraction>)
        .fixed_point();
    list("mul", "NEPixelWiseMultiplication", operands + "overflow", real + integers + "uint8", multiply).fixed_point();
    list("div", "NEElementwiseDivision", "x y", FLOAT + "int32", binary<NEElementwiseDivision>);
    list("maximum", "NEElementwiseMax", operands, real + integers, binary<NEElementwiseMax>);
    list("minimum", "NEElementwiseMin", operands, real + integers, binary<NEElementwiseMin>);
    list("squared_difference", "NEElementwiseSquaredDiff", operands, real, binary<NEElementwiseSquaredDiff>);
    // It takes exp(y * log(x)), so the logarithm's absolute error of 7e-6 becomes a relative one, y times as large.
    // This allows for exponents up to 4.
    list("pow", "NEElementwisePower", "x y", FLOAT, binary<NEElementwisePower>).ulps(512);
    list("prelu", "NEPReluLayer", "x* slope* out*", real,
         [](Job &job) { job.run<NEPReluLayer>(job.in("x"), job.in("slope"), job.out()); });
}
