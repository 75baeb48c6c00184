// Reshaping, joining, cutting, repeating, padding and indexing.
#include "arm_compute/runtime/NEON/functions/NEConcatenateLayer.h"
#include "arm_compute/runtime/NEON/functions/NEFlattenLayer.h"
#include "arm_compute/runtime/NEON/functions/NEGather.h"
#include "arm_compute/runtime/NEON/functions/NEPadLayer.h"
#include "arm_compute/runtime/NEON/functions/NEPermute.h"
#include "arm_compute/runtime/NEON/functions/NEReshapeLayer.h"
#include "arm_compute/runtime/NEON/functions/NEReverse.h"
#include "arm_compute/runtime/NEON/functions/NESplit.h"
#include "arm_compute/runtime/NEON/functions/NEStackLayer.h"
#include "arm_compute/runtime/NEON/functions/NEStridedSlice.h"
#include "arm_compute/runtime/NEON/functions/NETile.h"
#include "arm_compute/runtime/NEON/functions/NETranspose.h"
#include "arm_compute/runtime/NEON/functions/NEUnstack.h"
#include "bridge.h"

template <class Pointer> static std::vector<Pointer> as(const std::vector<Tensor *> &tensors) {
    return std::vector<Pointer>(tensors.begin(), tensors.end());
}

template <class Pointer = ITensorInfo *> static std::vector<Pointer> infos(const std::vector<Tensor *> &tensors) {
    std::vector<Pointer> found;
    for (Tensor *tensor : tensors) found.push_back(tensor->info());
    return found;
}

static std::vector<Tensor *> parts(Job &job) {
    std::vector<Tensor *> found;
    for (const char *name : {"x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7"})
        if (Tensor *part = job.in(name)) found.push_back(part);
    return found;
}

static std::vector<Tensor *> outputs(Job &job, int64_t count) {
    std::vector<Tensor *> found;
    for (int position = 0; position < count; position++) found.push_back(job.out(position));
    return found;
}

static void concat(Job &job) {
    const auto inputs = parts(job);
    Tensor *out = job.out();
    const size_t axis = job.axis(job.whole("axis"), job.result().rank);
    require(axis < 4, "NEConcatenateLayer takes one of the four innermost axes");
    check(NEConcatenateLayer::validate(infos<const ITensorInfo *>(inputs), out->info(), axis));
    job.run_unchecked<NEConcatenateLayer>(as<const ITensor *>(inputs), out, axis);
}

static void stack(Job &job) {
    const auto inputs = parts(job);
    Tensor *out = job.out();
    const int axis = job.axis(job.whole("axis"), job.result().rank);
    // A larger axis would wrap around, since ACL drops leading axes of size 1.
    require(axis <= static_cast<int>(inputs[0]->info()->num_dimensions()), "the axis is past the rank that ACL sees");
    check(NEStackLayer::validate(infos(inputs), axis, out->info()));
    job.run_unchecked<NEStackLayer>(as<ITensor *>(inputs), axis, out);
}

static void split(Job &job) {
    Tensor *x = job.in("x");
    const auto pieces = outputs(job, job.count("sizes"));
    const unsigned axis = job.axis(job.whole("axis"), job.shape("x").size());
    check(NESplit::validate(x->info(), infos(pieces), axis));
    job.run_unchecked<NESplit>(x, as<ITensor *>(pieces), axis);
}

static void unstack(Job &job) {
    Tensor *x = job.in("x");
    const int axis = job.axis(job.whole("axis"), job.shape("x").size());
    const auto pieces = outputs(job, x->info()->dimension(axis));
    check(NEUnstack::validate(x->info(), infos(pieces), axis));
    job.run_unchecked<NEUnstack>(x, as<ITensor *>(pieces), axis);
}

static void reorder(Job &job) {
    Tensor *x = job.in("x");
    const int rank = job.count("perm");
    PermutationVector order;
    for (int axis = 0; axis < rank; axis++) order.set(axis, job.axis(job.whole("perm", rank - 1 - axis), rank));
    job.run<NEPermute>(x, job.out(), order);
}

static void slice(Job &job) {
    Tensor *x = job.in("x");
    const int rank = job.count("start");
    Coordinates starts, ends;
    BiStrides steps;
    for (int axis = 0; axis < rank; axis++) {
        starts.set(axis, job.whole("start", rank - 1 - axis));
        ends.set(axis, job.whole("stop", rank - 1 - axis));
        steps.set(axis, job.whole("step", rank - 1 - axis));
    }
    job.run<NEStridedSlice>(x, job.out(), starts, ends, steps);
}

static void tile(Job &job) {
    Multiples repeats;
    for (int axis = job.count("repeats"); axis--;) repeats.push_back(job.whole("repeats", axis));
    job.run<NETile>(job.in("x"), job.out(), repeats);
}

static void reverse(Job &job) {
    std::vector<int32_t> axes;
    for (int i = 0; i < job.count("axes"); i++) axes.push_back(job.axis(job.whole("axes", i), job.shape("x").size()));
    Tensor *x = job.in("x");
    // validate() cannot see the axes, which are data.
    for (const int axis : axes)
        require(axis < static_cast<int>(x->info()->num_dimensions()), "an axis is past the rank that ACL sees");
    job.run<NEReverse>(x, job.out(), job.constant(axes, DataType::U32));
}

static void pad(Job &job) {
    PaddingList pads;
    for (int axis = job.count("pads") / 2; axis--;)
        pads.emplace_back(job.whole("pads", 2 * axis), job.whole("pads", 2 * axis + 1));
    const PaddingMode mode = job.is("mode", "constant")  ? PaddingMode::CONSTANT
                             : job.is("mode", "reflect") ? PaddingMode::REFLECT
                                                         : PaddingMode::SYMMETRIC;
    Tensor *x = job.in("x");
    require(job.keeps_quantization("x"), "NEPadLayer does not requantise");
    const PixelValue value(job.real("value"), x->info()->data_type(), x->info()->quantization_info());
    job.run<NEPadLayer>(x, job.out(), pads, value, mode);
}

static void gather(Job &job) {
    // ACL sees no leading axes of size 1 in the indices, and no scalars, so the output is shaped to agree with it.
    Sizes shape = job.shape("x"), indices = job.shape("indices");
    while (!indices.empty() && indices.front() == 1) indices.erase(indices.begin());
    if (indices.empty()) indices = {1};
    const int axis = job.axis(job.whole("axis"), shape.size());
    const auto place = shape.erase(shape.end() - 1 - axis);
    shape.insert(place, indices.begin(), indices.end());
    job.run<NEGather>(job.in("x"), job.in("indices"), job.out(0, View::shaped(shape)), axis);
}

template <class Function> static void plain(Job &job) { job.run<Function>(job.in("x"), job.out()); }

FAMILY {
    // These move bytes, so one type of each width stands for the others.
    const std::string moved = FLOAT + "int16 uint8", joined = "x0 x1 x2 x3 x4 x5 x6 x7 axis";
    list("reshape", "NEReshapeLayer", "x shape", moved, plain<NEReshapeLayer>);
    list("flatten", "NEFlattenLayer", "x", moved, plain<NEFlattenLayer>).only("rank", "4");
    list("permute", "NEPermute", "x perm", moved, reorder);
    list("permute", "NETranspose", "x", moved, plain<NETranspose>).only("rank", "2").only("perm", "1,0");
    list("concat", "NEConcatenateLayer", "x0* x1* x2* x3* x4* x5* x6* x7* out* axis", FLOAT + QUANTIZED, concat);
    list("stack", "NEStackLayer", joined, moved, stack);
    list("split", "NESplit", "x sizes axis", moved, split);
    list("unstack", "NEUnstack", "x axis", moved, unstack);
    list("slice", "NEStridedSlice", "x start stop step", moved, slice);
    list("tile", "NETile", "x repeats", moved, tile);
    list("reverse", "NEReverse", "x axes", moved, reverse);
    list("pad", "NEPadLayer", "x* out* pads mode value", QUANTIZED + moved, pad).only("mode", "constant reflect symmetric");
    list("gather", "NEGather", "x indices axis indices_dtype", moved, gather).only("indices_dtype", "int32 uint32");
}
