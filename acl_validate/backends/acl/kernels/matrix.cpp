// Matrix products, their output stages, and the folding of batch norm.
#include "arm_compute/runtime/NEON/functions/NEFullyConnectedLayer.h"
#include "arm_compute/runtime/NEON/functions/NEFuseBatchNormalization.h"
#include "arm_compute/runtime/NEON/functions/NEGEMM.h"
#include "arm_compute/runtime/NEON/functions/NEGEMMLowpMatrixMultiplyCore.h"
#include "arm_compute/runtime/NEON/functions/NEGEMMLowpOutputStage.h"
#include "arm_compute/runtime/NEON/functions/NEMatMul.h"
#include "bridge.h"

static void matmul(Job &job) {
    require(job.shape("a").size() > 1 && job.shape("b").size() > 1, "NEMatMul takes no vectors");
    Tensor *a = job.in("a"), *b = job.in("b");
    for (Tensor *operand : {a, b}) operand->info()->set_are_values_constant(false);
    job.run<NEMatMul>(a, b, job.out(), MatMulInfo(), CpuMatMulSettings().fast_math(fast_math()));
}

static void gemm(Job &job) {
    // validate() does not look at c when beta is 1, where a row serves as a bias.
    const Sizes c = job.shape("c"), whole(job.result().shape, job.result().shape + 2);
    const bool bias = job.real("beta") == 1 && (c == Sizes{whole[1]} || c == Sizes{1, whole[1]});
    require(!job.given("c") || c == whole || bias, "c must have the result's shape, or be one row with beta=1");
    GEMMInfo info;
    info.set_activation_info(job.activation());
    info.set_fast_math(fast_math());
    job.run<NEGEMM>(job.in("a"), job.in("b"), job.in("c"), job.out(), job.real("alpha"), job.real("beta"), info);
}

static void fully_connected(Job &job) {
    const Sizes weights = job.shape("weights");
    const int64_t rows = job.result().size / weights[0];
    FullyConnectedLayerInfo info;
    info.activation_info = job.activation();
    info.enable_fast_math = fast_math();
    job.run<NEFullyConnectedLayer>(job.in("x", View::shaped({rows, weights[1]})), job.in("weights"), job.in("bias"),
                                   job.out(0, View::shaped({rows, weights[0]})), info);
}

static void integer_gemm(Job &job) {
    require(job.shape("a").size() == 2 && job.shape("b").size() == 2, "only plain matrices are translated");
    const DataType type = job.dtype == "uint8" ? DataType::QASYMM8 : DataType::QASYMM8_SIGNED;
    // This function adds its offsets, where the rest of ACL subtracts them.
    const auto operand = [&](const char *name, const char *zero_point) {
        return job.in(name, View::typed(type, QuantizationInfo(1, -job.whole(zero_point))));
    };
    job.run<NEGEMMLowpMatrixMultiplyCore>(operand("a", "a_zero_point"), operand("b", "b_zero_point"),
                                          static_cast<Tensor *>(nullptr), job.out());
}

static void output_stage(Job &job) {
    GEMMLowpOutputStageInfo info;
    info.type = job.is("stage", "integer") ? GEMMLowpOutputStageType::QUANTIZE_DOWN
                                           : GEMMLowpOutputStageType::QUANTIZE_DOWN_FIXEDPOINT;
    const bool wide = job.is("to", "int16"), is_unsigned = job.is("to", "uint8"), limited = job.count("limits") > 0;
    require(!wide || job.whole("offset") == 0, "QSYMM16 has no offset");
    info.output_data_type = wide ? DataType::QSYMM16 : is_unsigned ? DataType::QASYMM8 : DataType::QASYMM8_SIGNED;
    info.gemmlowp_multiplier = job.whole("multiplier");
    info.gemmlowp_shift = job.whole("shift");
    info.gemmlowp_offset = job.whole("offset");
    info.gemmlowp_min_bound = limited ? job.whole("limits", 0) : wide ? -32768 : is_unsigned ? 0 : -128;
    info.gemmlowp_max_bound = limited ? job.whole("limits", 1) : wide ? 32767 : is_unsigned ? 255 : 127;
    job.run<NEGEMMLowpOutputStage>(job.in("x"), job.in("bias"), job.out(0, View::typed(info.output_data_type)), info);
}

static void fold(Job &job) {
    job.run<NEFuseBatchNormalization>(job.in("weights"), job.in("mean"), job.in("variance"), job.out(0), job.out(1),
                                      job.in("bias"), job.in("beta"), job.in("gamma"), job.real("epsilon"));
}

FAMILY {
    const char *fused = "none relu relu6 clamp";
    list("matmul", "NEMatMul", "a* b* out*", FLOAT + QUANTIZED, matmul)
        .only("broadcast", "false")
        .fixed_point()
        .follows_fast_math();
    list("gemm", "NEGEMM", "a b c alpha beta activation activation_args", FLOAT, gemm)
        .only("activation", fused)
        .follows_fast_math();
    list("fully_connected", "NEFullyConnectedLayer", "x* weights* out* bias axis activation activation_args",
         FLOAT + QUANTIZED, fully_connected)
        .only("activation", fused)
        .fixed_point()
        .follows_fast_math();
    list("integer_gemm", "NEGEMMLowpMatrixMultiplyCore", "a b a_zero_point b_zero_point", "uint8 int8", integer_gemm)
        .only("rank", "2");
    list("gemm_output_stage", "NEGEMMLowpOutputStage", "x bias multiplier shift to offset stage limits", "int32",
         output_stage);
    list("fold_batch_norm", "NEFuseBatchNormalization", "weights mean variance bias gamma beta epsilon", FLOAT, fold)
        .layouts()
        .only("rank", "4");
}
