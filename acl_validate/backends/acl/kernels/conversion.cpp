// Changing a tensor's element type.
#include "arm_compute/runtime/NEON/functions/NECast.h"
#include "arm_compute/runtime/NEON/functions/NEDequantizationLayer.h"
#include "arm_compute/runtime/NEON/functions/NEQuantizationLayer.h"
#include "bridge.h"

static View coded(const Job &job, const std::string &codes) {
    const DataType type = codes == "uint8"   ? DataType::QASYMM8
                          : codes == "int8"  ? DataType::QASYMM8_SIGNED
                          : codes == "int16" ? DataType::QSYMM16
                                             : DataType::QASYMM16;
    return View::typed(type, QuantizationInfo(job.real("scale"), job.whole("zero_point")));
}

static void to_codes(Job &job) {
    job.run<NEQuantizationLayer>(job.in("x"), job.out(0, coded(job, job.result().dtype)));
}
static void from_codes(Job &job) { job.run<NEDequantizationLayer>(job.in("x", coded(job, job.dtype)), job.out()); }

static void cast(Job &job) {
    job.run<NECast>(job.in("x"), job.out(), job.whole("saturate") ? ConvertPolicy::SATURATE : ConvertPolicy::WRAP);
}

FAMILY {
    list("quantize", "NEQuantizationLayer", "x scale zero_point to", FLOAT, to_codes).only("to", "uint8 int8 uint16");
    list("dequantize", "NEDequantizationLayer", "x scale zero_point", "uint8 int8", from_codes);
    list("dequantize", "NEDequantizationLayer", "x scale", "int16", from_codes).only("zero_point", "0");

    // The pairs of types that NECast's header lists.
    for (const auto &[from, to] : {std::pair{"float32", "int32 uint8"},
                                   {"int32", "float32 uint8"},
                                   {"uint8", "uint16 int16 int32 float32"},
                                   {"uint16", "uint8 uint32"},
                                   {"int16", "uint8 int32"}})
        list("cast", "NECast", "x to saturate", from, cast).only("to", to);
}
