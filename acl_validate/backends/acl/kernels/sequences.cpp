// Tensors made from attributes alone.
#include "arm_compute/runtime/NEON/functions/NEFill.h"
#include "arm_compute/runtime/NEON/functions/NERange.h"
#include "bridge.h"

// NEFill has no validate(), and takes every type.
static void fill(Job &job) {
    Tensor *out = job.out();
    job.run_unchecked<NEFill>(out, PixelValue(job.real("value"), out->info()->data_type()));
}

static void range(Job &job) { job.run<NERange>(job.out(), job.real("start"), job.real("stop"), job.real("step")); }

// The adapter reads attributes as float32, as NERange takes them, so the 32-bit integers are left out.
FAMILY {
    list("fill", "NEFill", "shape value", FLOAT + "int16 uint8", fill);
    list("range", "NERange", "start stop step", FLOAT + "int16 uint8", range);
}
