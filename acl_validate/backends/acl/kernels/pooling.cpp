// Pooling over 2-D and 3-D windows.
#include "arm_compute/runtime/NEON/functions/NEPooling3dLayer.h"
#include "arm_compute/runtime/NEON/functions/NEPoolingLayer.h"
#include "bridge.h"

static DimensionRoundingType rounding(const Job &job) {
    return job.is("rounding", "floor") ? DimensionRoundingType::FLOOR : DimensionRoundingType::CEIL;
}

static void list_windows(const char *op, PoolingType type, bool quantized) {
    const bool divides = type != PoolingType::MAX;
    const std::string takes = std::string(quantized ? "x* out*" : "x") + " kernel stride pads rounding" + (divides ? " divisor" : "");
    const std::string dtypes = quantized ? FLOAT + QUANTIZED : FLOAT;
    const auto excludes_padding = [=](const Job &job) { return !divides || job.is("divisor", "valid"); };

    const Listed flat = list(op, "NEPoolingLayer", takes, dtypes, [=](Job &job) {
        const PoolingLayerInfo info(type, job.size_2d("kernel"), job.layout, job.window(rounding(job)), excludes_padding(job));
        job.run<NEPoolingLayer>(job.in("x"), job.out(), info);
    }).layouts().only("rank", "4");
    const Listed deep = list(op, "NEPooling3dLayer", takes, dtypes, [=](Job &job) {
        const Pooling3dLayerInfo info(type, job.size_3d("kernel"), job.size_3d("stride"), job.padding_3d(),
                                      excludes_padding(job), false, rounding(job));
        job.run<NEPooling3dLayer>(job.in("x"), job.out(), info);
    }).layouts("NHWC").only("rank", "5");

    for (const Listed &kernel : {flat, deep}) {
        kernel.only("rounding", "floor ceil_keep");
        if (divides) kernel.only("divisor", "valid padded");
    }
}

static void list_global(const char *op, PoolingType type) {
    list(op, "NEPoolingLayer", "x* out*", FLOAT + QUANTIZED, [=](Job &job) {
        job.run<NEPoolingLayer>(job.in("x"), job.out(), PoolingLayerInfo(type, job.layout));
    }).layouts().only("rank", "4");
}

FAMILY {
    list_windows("max_pool", PoolingType::MAX, true);
    list_windows("avg_pool", PoolingType::AVG, true);
    list_windows("rms_pool", PoolingType::L2, false);
    list_global("global_max_pool", PoolingType::MAX);
    list_global("global_avg_pool", PoolingType::AVG);
}
