// One time step of a recurrent layer.
#include "arm_compute/runtime/NEON/functions/NELSTMLayer.h"
#include "arm_compute/runtime/NEON/functions/NELSTMLayerQuantized.h"
#include "arm_compute/runtime/NEON/functions/NERNNLayer.h"
#include "bridge.h"

static void rnn(Job &job) {
    require(job.given("bias"), "NERNNLayer needs a bias");
    View state;
    state.copy = true;
    // It multiplies by the recurrent weights as they stand, and by the others transposed.
    job.run<NERNNLayer>(job.in("x"), job.in("weights"), job.in("recurrent_weights", View::ordered({1, 0})),
                        job.in("bias"), job.in("h", state), job.out(), job.activation());
}

// The four gates' parts of a stacked input: input, forget, cell candidate, output.
static std::array<Tensor *, 4> gates(Job &job, const char *name) {
    View view = View::shaped(job.shape(name));
    view.shape->front() /= 4;
    std::array<Tensor *, 4> parts;
    for (Tensor *&part : parts) {
        part = job.in(name, view);
        view.skip += job.given(name)->size / 4;
    }
    return parts;
}

static void lstm(Job &job) {
    require(job.given("bias"), "NELSTMLayer needs a bias");
    const Sizes c = job.shape("c");
    const auto w = gates(job, "weights"), r = gates(job, "recurrent_weights"), b = gates(job, "bias");
    LSTMParams<ITensor> parameters;
    LSTMParams<ITensorInfo> described;
    parameters.set_cifg_params(w[0], r[0], nullptr, b[0]);
    described.set_cifg_params(w[0]->info(), r[0]->info(), nullptr, b[0]->info());

    Tensor *x = job.in("x"), *h = job.in("h"), *cell = job.in("c"), *scratch = job.scratch({c[0], 4 * c[1]});
    Tensor *new_h = job.out(0), *new_cell = job.out(1), *copy = job.scratch(job.shape("h"));
    const ActivationLayerInfo tanh(ActivationLayerInfo::ActivationFunction::TANH, 1, 1);
    const float clip = job.real("cell_clip");
    const auto with_tensors = [&](auto use) {
        use(x, w[1], w[2], w[3], r[1], r[2], r[3], b[1], b[2], b[3], h, cell, scratch, new_h, new_cell, copy);
    };
    with_tensors([&](auto... tensors) { check(NELSTMLayer::validate(tensors->info()..., described, tanh, clip)); });
    NELSTMLayer layer;
    with_tensors([&](auto... tensors) { layer.configure(tensors..., parameters, tanh, clip); });
    job.execute(layer);
}

// The layer multiplies (x, h) by (recurrent weights, weights): see known/recurrent.toml. So that the rest of it can be
// validated, it gets `count` columns of (weights, recurrent weights), from `first` on, for each gate.
static std::array<Tensor *, 4> columns(Job &job, int64_t first, int64_t count, const QuantizationInfo &scaling) {
    const int64_t inputs = job.shape("x")[1], size = job.shape("h")[1];
    const auto *weights = static_cast<const uint8_t *>(job.given("weights")->data);
    const auto *recurrent = static_cast<const uint8_t *>(job.given("recurrent_weights")->data);
    std::array<Tensor *, 4> parts;
    for (int gate = 0; gate < 4; gate++) {
        std::vector<int32_t> words((size * count + 3) / 4);
        auto *byte = reinterpret_cast<uint8_t *>(words.data());
        for (int64_t row = gate * size; row < (gate + 1) * size; row++)
            for (int64_t at = first; at < first + count; at++)
                *byte++ = at < inputs ? weights[row * inputs + at] : recurrent[row * size + at - inputs];
        parts[gate] = job.constant(words, DataType::S32);
        parts[gate]->allocator()->init(TensorInfo(TensorShape(count, size), 1, DataType::QASYMM8, scaling));
    }
    return parts;
}

static void quantized_lstm(Job &job) {
    const View hidden = View::typed(DataType::QASYMM8, QuantizationInfo(1.f / 128, 128));
    const View cell = View::typed(DataType::QSYMM16, QuantizationInfo(1.f / 2048, 0));
    const QuantizationInfo scaling(job.real("weights_scale"), job.whole("weights_zero_point"));
    const int64_t inputs = job.shape("x")[1], size = job.shape("h")[1];
    require(job.shape("weights") == Sizes{4 * size, inputs} && job.shape("recurrent_weights") == Sizes{4 * size, size},
            "the adapter rearranges the weights, so their shapes must fit");
    const auto r = columns(job, 0, size, scaling), w = columns(job, size, inputs, scaling), b = gates(job, "bias");
    job.run<NELSTMLayerQuantized>(job.in("x", hidden), w[0], w[1], w[2], w[3], r[0], r[1], r[2], r[3], b[0], b[1], b[2],
                                  b[3], job.in("c", cell), job.in("h", hidden), job.out(1, cell), job.out(0, hidden));
}

FAMILY {
    const std::string layer = "x h weights recurrent_weights bias ";
    // Both apply NEActivationLayer's tanh.
    list("rnn_cell", "NERNNLayer", layer + "activation activation_args", FLOAT, rnn)
        .only("activation", "tanh relu sigmoid")
        .ulps(TANH_ULPS);
    list("lstm_cell", "NELSTMLayer", layer + "c cell_clip", FLOAT, lstm).ulps(TANH_ULPS);
    list("quantized_lstm_cell", "NELSTMLayerQuantized", layer + "c weights_scale weights_zero_point", "uint8",
         quantized_lstm);
}
