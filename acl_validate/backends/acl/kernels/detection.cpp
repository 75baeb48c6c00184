// The parts of object detectors and segmenters.
#include "arm_compute/runtime/CPP/functions/CPPNonMaximumSuppression.h"
#include "arm_compute/runtime/NEON/functions/NEBoundingBoxTransform.h"
#include "arm_compute/runtime/NEON/functions/NECropResize.h"
#include "arm_compute/runtime/NEON/functions/NEMaxUnpoolingLayer.h"
#include "arm_compute/runtime/NEON/functions/NEPriorBoxLayer.h"
#include "bridge.h"

static std::vector<float> reals(const Job &job, const char *name) {
    std::vector<float> values;
    for (int i = 0; i < job.count(name); i++) values.push_back(job.real(name, i));
    return values;
}

static void transform(Job &job) {
    require(job.count("image_size") == 2, "NEBoundingBoxTransform always clips to an image");
    const std::vector<float> weights = reals(job, "weights");
    const BoundingBoxTransformInfo info(job.whole("image_size", 1), job.whole("image_size", 0), job.real("scale"),
                                        job.whole("apply_scale"), {weights[0], weights[1], weights[2], weights[3]},
                                        job.is("corners", "inclusive"), job.real("max_log_scale"));
    job.run<NEBoundingBoxTransform>(job.in("boxes"), job.out(), job.in("deltas"), info);
}

static void priors(Job &job) {
    std::array<float, 2> steps = {0, 0};
    if (job.count("steps")) steps = {job.real("steps", 1), job.real("steps", 0)};
    const PriorBoxLayerInfo info(reals(job, "min_sizes"), reals(job, "variances"), job.real("offset"),
                                 job.whole("flip"), job.whole("clip"), reals(job, "max_sizes"),
                                 reals(job, "aspect_ratios"), {0, 0}, steps);
    // Only the shapes of its two inputs count.
    const auto sized = [&](const char *name) { return job.scratch({job.whole(name, 0), job.whole(name, 1)}); };
    job.run<NEPriorBoxLayer>(sized("grid"), sized("image_size"), job.out(), info);
}

static void crop(Job &job) {
    const auto method =
        job.is("method", "nearest") ? InterpolationPolicy::NEAREST_NEIGHBOR : InterpolationPolicy::BILINEAR;
    const Coordinates2D size{job.whole("output_size", 1), job.whole("output_size", 0)};
    job.run<NECropResize>(job.in("x"), job.in("boxes"), job.in("batch_indices"), job.out(), size, method,
                          job.real("extrapolation"));
}

static void unpool(Job &job) {
    const aclv_tensor *wide = job.given("indices");
    const auto *first = static_cast<const int64_t *>(wide->data);
    Tensor *x = job.in("x"), *indices = job.constant(std::vector<int32_t>(first, first + wide->size), DataType::U32);
    indices->info()->set_tensor_shape(x->info()->tensor_shape());
    job.run<NEMaxUnpoolingLayer>(x, indices, job.out(),
                                 PoolingLayerInfo(PoolingType::MAX, job.size_2d("kernel"), job.layout, job.window()));
}

static void suppress(Job &job) {
    job.run<CPPNonMaximumSuppression>(job.in("boxes"), job.in("scores"), job.indices_out(0, DataType::S32),
                                      job.whole("max_output"), job.real("score_threshold"), job.real("iou_threshold"));
}

FAMILY {
    list("non_max_suppression", "CPPNonMaximumSuppression", "boxes scores max_output iou_threshold score_threshold",
         FLOAT, suppress)
        .only("score_threshold", "0 0.25 0.5 0.9")  // it must lie in [0, 1]
        .only("keep_equal", "true");
    list("bounding_box_transform", "NEBoundingBoxTransform",
         "boxes deltas weights max_log_scale corners image_size scale apply_scale", FLOAT, transform)
        .only("corners", "acl inclusive");
    list("prior_box", "NEPriorBoxLayer",
         "grid image_size min_sizes max_sizes aspect_ratios flip clip variances steps offset", FLOAT, priors);
    list("crop_and_resize", "NECropResize", "x boxes batch_indices output_size method extrapolation", FLOAT + "uint8",
         crop)
        .layouts("NHWC")
        .only("sampling", "acl");
    list("max_unpool", "NEMaxUnpoolingLayer", "x indices kernel stride pads output_size", FLOAT, unpool)
        .only("rank", "4")
        .only("kernel", "2x2")
        .only("index", "image");
}
