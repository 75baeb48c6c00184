// Moving blocks of an image between its spatial, channel and batch axes.
#include "arm_compute/runtime/NEON/functions/NEBatchToSpaceLayer.h"
#include "arm_compute/runtime/NEON/functions/NEChannelShuffleLayer.h"
#include "arm_compute/runtime/NEON/functions/NEDepthToSpaceLayer.h"
#include "arm_compute/runtime/NEON/functions/NEReorgLayer.h"
#include "arm_compute/runtime/NEON/functions/NESpaceToBatchLayer.h"
#include "arm_compute/runtime/NEON/functions/NESpaceToDepthLayer.h"
#include "bridge.h"

static void list_image(const char *op, const char *name, const std::string &attributes,
                       std::function<void(Job &)> run) {
    list(op, name, "x " + attributes, FLOAT + "uint8", std::move(run)).layouts().only("rank", "4");
}

template <class Function> static void list_simple(const char *op, const char *name, const char *attribute) {
    list_image(op, name, attribute, [=](Job &job) { job.run<Function>(job.in("x"), job.out(), job.whole(attribute)); });
}

FAMILY {
    list_simple<NEDepthToSpaceLayer>("depth_to_space", "NEDepthToSpaceLayer", "block");
    list_simple<NESpaceToDepthLayer>("space_to_depth", "NESpaceToDepthLayer", "block");
    list_simple<NEReorgLayer>("reorg", "NEReorgLayer", "stride");
    list_simple<NEChannelShuffleLayer>("channel_shuffle", "NEChannelShuffleLayer", "groups");
    list_image("space_to_batch", "NESpaceToBatchLayer", "block pads", [](Job &job) {
        const Size2D before(job.whole("pads", 2), job.whole("pads", 0)),
            after(job.whole("pads", 3), job.whole("pads", 1));
        job.run<NESpaceToBatchLayer>(job.in("x"), job.whole("block", 1), job.whole("block", 0), before, after,
                                     job.out());
    });
    list_image("batch_to_space", "NEBatchToSpaceLayer", "block crops", [](Job &job) {
        const CropInfo crops(job.whole("crops", 2), job.whole("crops", 3), job.whole("crops", 0),
                             job.whole("crops", 1));
        job.run<NEBatchToSpaceLayer>(job.in("x"), job.whole("block", 1), job.whole("block", 0), job.out(), crops);
    });
}
