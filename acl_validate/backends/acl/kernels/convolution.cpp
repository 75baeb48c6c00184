// Convolution by each of ACL's methods, and its transpose.
#include "arm_compute/runtime/NEON/functions/NEConv3D.h"
#include "arm_compute/runtime/NEON/functions/NEConvolutionLayer.h"
#include "arm_compute/runtime/NEON/functions/NEDeconvolutionLayer.h"
#include "arm_compute/runtime/NEON/functions/NEDepthwiseConvolutionLayer.h"
#include "arm_compute/runtime/NEON/functions/NEDirectConvolutionLayer.h"
#include "arm_compute/runtime/NEON/functions/NEFFTConvolutionLayer.h"
#include "arm_compute/runtime/NEON/functions/NEGEMMConv2d.h"
#include "arm_compute/runtime/NEON/functions/NEGEMMConvolutionLayer.h"
#include "arm_compute/runtime/NEON/functions/NEWinogradConvolutionLayer.h"
#include "bridge.h"

template <class Function> static void general(Job &job) {
    job.run<Function>(job.in("x"), job.in("weights"), job.in("bias"), job.out(), job.window(), WeightsInfo(),
                      job.size_2d("dilation"), job.activation(), fast_math());
}

template <class Function> static void undilated(Job &job) {
    job.run<Function>(job.in("x"), job.in("weights"), job.in("bias"), job.out(), job.window(), job.activation());
}

static void winograd(Job &job) {
    job.run<NEWinogradConvolutionLayer>(job.in("x"), job.in("weights"), job.in("bias"), job.out(), job.window(),
                                        job.activation(), fast_math());
}

static void indirect(Job &job) {
    const Conv2dInfo info(job.window(), job.size_2d("dilation"), job.activation(), fast_math(), 1);
    job.run<NEGEMMConv2d>(job.in("x"), job.in("weights"), job.in("bias"), job.out(), info);
}

static void depthwise(Job &job) {
    const bool last = job.layout == DataLayout::NHWC;
    const Sizes weights = job.shape("weights");
    require(weights[last ? 3 : 1] == 1, "not depthwise: groups is less than the channel count");
    const View view = View::ordered(last ? std::vector{3, 1, 2, 0} : std::vector{1, 0, 2, 3});
    const unsigned multiplier = weights[0] / job.whole("groups");
    job.run<NEDepthwiseConvolutionLayer>(job.in("x"), job.in("weights", view), job.in("bias"), job.out(), job.window(),
                                         multiplier, job.activation(), job.size_2d("dilation"));
}

static void volume(Job &job) {
    const Conv3dInfo info(job.size_3d("stride"), job.padding_3d(), job.activation(), Size3D(1, 1, 1),
                          DimensionRoundingType::FLOOR, false);
    job.run<NEConv3D>(job.in("x"), job.in("weights", View::ordered({1, 2, 3, 4, 0})), job.in("bias"), job.out(), info);
}

static void transposed(Job &job) {
    const View view = View::ordered(job.layout == DataLayout::NHWC ? std::vector{3, 1, 2, 0} : std::vector{1, 0, 2, 3});
    job.run<NEDeconvolutionLayer>(job.in("x"), job.in("weights", view), job.in("bias"), job.out(), job.window(),
                                  fast_math());
}

// Any other activation is a second call, to the NEActivationLayer that is validated on its own.
static Listed fused(Listed kernel) { return kernel.only("activation", "none relu relu6 clamp"); }
static Listed planar(Listed kernel) { return fused(kernel).layouts().only("rank", "4"); }

FAMILY {
    const std::string plain = "x* weights* out* bias stride pads ", takes = plain + "activation activation_args ";
    const char *weights = "same qsymm8_per_channel";

    // NEConvolutionLayer picks a method for each shape, and Winograd's is among them even without fast math: see
    // "Fast-math support" in ACL's docs/user_guide/library.dox. NEDeconvolutionLayer calls it.
    planar(list("conv", "NEConvolutionLayer", takes + "dilation", FLOAT, general<NEConvolutionLayer>))
        .algorithm("winograd")
        .follows_fast_math();
    planar(list("conv", "NEConvolutionLayer", takes + "dilation weights_dtype", QUANTIZED, general<NEConvolutionLayer>))
        .only("weights_dtype", weights)
        .fixed_point();
    planar(list("conv", "NEGEMMConvolutionLayer", takes + "dilation", FLOAT, general<NEGEMMConvolutionLayer>))
        .follows_fast_math();
    planar(list("conv", "NEDirectConvolutionLayer", takes, FLOAT, undilated<NEDirectConvolutionLayer>));
    planar(list("conv", "NEWinogradConvolutionLayer", takes, FLOAT, winograd))
        .only("stride", "1")
        .algorithm("winograd")
        .follows_fast_math();
    planar(list("conv", "NEFFTConvolutionLayer", takes, FLOAT, undilated<NEFFTConvolutionLayer>))
        .only("stride", "1")
        .algorithm("fft");
    planar(list("conv", "NEGEMMConv2d", takes, FLOAT + QUANTIZED, indirect))
        .layouts("NHWC")
        .fixed_point()
        .follows_fast_math();

    planar(list("conv", "NEDepthwiseConvolutionLayer", takes + "dilation groups", FLOAT, depthwise));
    planar(list("conv", "NEDepthwiseConvolutionLayer", takes + "dilation groups weights_dtype", QUANTIZED, depthwise))
        .only("weights_dtype", weights)
        .fixed_point();

    fused(list("conv", "NEConv3D", takes, FLOAT + QUANTIZED, volume)).layouts("NHWC").only("rank", "5").fixed_point();

    list("conv_transpose", "NEDeconvolutionLayer", plain, FLOAT, transposed)
        .layouts()
        .only("rank", "4")
        .algorithm("winograd")
        .follows_fast_math();
    list("conv_transpose", "NEDeconvolutionLayer", plain, QUANTIZED, transposed)
        .layouts()
        .only("rank", "4")
        .fixed_point();
}
