// Reductions, and the position of the extreme value.
#include "arm_compute/runtime/NEON/functions/NEArgMinMaxLayer.h"
#include "arm_compute/runtime/NEON/functions/NEReduceMean.h"
#include "arm_compute/runtime/NEON/functions/NEReductionOperation.h"
#include "bridge.h"

// The output with its reduced axes kept. The bytes are the same either way, and ACL, which drops leading axes of
// size 1 from every shape, has one reading of this form only.
static View kept(const Job &job, const char *attribute) {
    Sizes shape = job.shape("x");
    for (int i = 0; i < job.count(attribute); i++)
        shape[shape.size() - 1 - job.axis(job.whole(attribute, i), shape.size())] = 1;
    return View::shaped(shape);
}

static void list_reduction(const char *op, ReductionOperation operation, const std::string &dtypes) {
    list(op, "NEReductionOperation", (dtypes == FLOAT ? "x" : "x* out*") + std::string(" axes keepdims"), dtypes, [=](Job &job) {
        require(job.keeps_quantization("x"), "NEReductionOperation does not requantise");
        require(job.count("axes") == 1, "NEReductionOperation reduces one axis");
        const unsigned axis = job.axis(job.whole("axes"), job.shape("x").size());
        job.run<NEReductionOperation>(job.in("x"), job.out(0, kept(job, "axes")), axis, operation, true);
    });
}

static void mean(Job &job) {
    require(job.count("axes") > 0 && job.count("axes") <= 4, "NEReduceMean reduces one to four axes");
    Coordinates axes;
    for (int i = 0; i < job.count("axes"); i++) axes.set(i, job.axis(job.whole("axes", i), job.shape("x").size()));
    job.run<NEReduceMean>(job.in("x"), axes, true, job.out(0, kept(job, "axes")));
}

static void list_extreme(const char *op, ReductionOperation operation) {
    list(op, "NEArgMinMaxLayer", "x* axis", FLOAT + QUANTIZED + "int32", [=](Job &job) {
        job.run<NEArgMinMaxLayer>(job.in("x"), job.axis(job.whole("axis"), job.shape("x").size()), job.out(),
                                  operation);
    }).only("index_dtype", "int32");
}

FAMILY {
    list_reduction("reduce_sum", ReductionOperation::SUM, FLOAT + QUANTIZED + "int32");
    list_reduction("reduce_max", ReductionOperation::MAX, FLOAT + QUANTIZED + "int32");
    list_reduction("reduce_min", ReductionOperation::MIN, FLOAT + QUANTIZED + "int32");
    list_reduction("reduce_prod", ReductionOperation::PROD, FLOAT);
    list_reduction("reduce_sum_square", ReductionOperation::SUM_SQUARE, FLOAT);
    list("reduce_mean", "NEReduceMean", "x* out* axes keepdims", FLOAT + QUANTIZED, mean);
    list_extreme("argmax", ReductionOperation::ARG_IDX_MAX);
    list_extreme("argmin", ReductionOperation::ARG_IDX_MIN);
}
