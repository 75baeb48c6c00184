// Resampling an image.
#include "arm_compute/core/KernelDescriptors.h"
#include "arm_compute/runtime/NEON/functions/NEScale.h"
#include "bridge.h"

static void scale(Job &job) {
    const InterpolationPolicy policy = job.is("mode", "nearest")  ? InterpolationPolicy::NEAREST_NEIGHBOR
                                       : job.is("mode", "linear") ? InterpolationPolicy::BILINEAR
                                                                  : InterpolationPolicy::AREA;
    const BorderMode border = job.is("border", "constant") ? BorderMode::CONSTANT : BorderMode::REPLICATE;
    const SamplingPolicy sampling =
        job.is("coordinates", "half_pixel") ? SamplingPolicy::CENTER : SamplingPolicy::TOP_LEFT;
    Tensor *x = job.in("x");
    const PixelValue outside(job.real("border_value"), x->info()->data_type(), x->info()->quantization_info());
    job.run<NEScale>(x, job.out(),
                     ScaleKernelInfo(policy, border, outside, sampling, false, job.is("coordinates", "align_corners")));
}

static Listed list_scale(const char *name, const std::string &takes, const std::string &dtypes, const char *mode) {
    return list("resize", name, takes + " output_size", dtypes, scale).layouts().only("rank", "4").only("mode", mode);
}

FAMILY {
    // Nearest moves values without requantising them, so the plain types stand for the quantised ones.
    const std::string moved = FLOAT + "uint8";
    list_scale("NEScale-nearest-center", "x", moved, "nearest").only("nearest", "round_prefer_ceil");
    list_scale("NEScale-nearest-top-left", "x", moved, "nearest")
        .only("coordinates", "asymmetric")
        .only("nearest", "floor");
    list_scale("NEScale-nearest-corners", "x", moved, "nearest")
        .only("coordinates", "align_corners")
        .only("nearest", "round_prefer_ceil");
    list_scale("NEScale-bilinear", "x* out* coordinates border border_value", FLOAT + QUANTIZED, "linear")
        .only("coordinates", "half_pixel asymmetric align_corners")
        .only("border", "replicate constant");
}
