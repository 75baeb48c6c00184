// The runner's entry point, and the list of its kernels.
#define ACLV_TWICE_BYTES 2048  // emulation is slow, so only small cases run a second time

#include <cstdlib>
#include <deque>
#include <sstream>

#include "arm_compute/core/CPP/CPPTypes.h"
#include "arm_compute/core/Version.h"
#include "arm_compute/runtime/Scheduler.h"
#include "bridge.h"

namespace {

aclv_backend *listing;

std::vector<void (*)()> &families() {
    static std::vector<void (*)()> all;
    return all;
}

void dispatch(aclv_call *call) {
    try {
        Job job(call);
        (*static_cast<const std::function<void(Job &)> *>(call->context))(job);
    } catch (const Refusal &refusal) {
        aclv_unsupported(call, "%s", refusal.why.c_str());
    }
}

// Such as "24.11", from "arm_compute_version=v24.11 Build options: ...".
std::string release() {
    const std::string text = build_information();
    const size_t start = text.find_first_not_of('v', text.find('=') + 1);
    return text.substr(start, text.find(' ', start) - start);
}

bool multiplies_in_bfloat16() { return fast_math() && CPUInfo::get().has_bf16(); }

}  // namespace

bool fast_math() {
    static const bool on = std::getenv("ACL_VALIDATE_FAST_MATH") != nullptr;
    return on;
}

bool add_family(void (*list_kernels)()) {
    families().push_back(list_kernels);
    return true;
}

Listed list(const char *op, const char *function, const std::string &takes, const std::string &dtypes,
            std::function<void(Job &)> run) {
    static std::deque<std::function<void(Job &)>> functions;
    std::istringstream words(takes);
    std::string names;
    for (std::string word; words >> word; names += word + " ") {
        if (word.back() != '*') continue;
        word.pop_back();
        names += word + "_scale " + word + "_zero_point ";
    }
    aclv_kernel *kernel = aclv_add(listing, op, dispatch, names.c_str(), dtypes.c_str());
    kernel->name = function;
    kernel->context = &functions.emplace_back(std::move(run));
    return {kernel};
}

Listed Listed::only(const char *name, const char *values) const {
    aclv_only(kernel, name, values);
    return *this;
}

Listed Listed::layouts(const char *layouts) const {
    kernel->layouts = layouts;
    return *this;
}

Listed Listed::ulps(double count) const {
    kernel->ulps = count;
    return *this;
}

Listed Listed::fixed_point() const {
    kernel->requantize = "fixed_point";
    return *this;
}

Listed Listed::algorithm(const char *name) const {
    kernel->algorithm = name;
    return *this;
}

Listed Listed::follows_fast_math() const {
    if (multiplies_in_bfloat16()) kernel->input_precision = "bfloat16";
    return *this;
}

Listed Listed::polynomial_log(double relative) const {
    // The relative limit takes over from a result of 10 at the latest. Until then, the result's own roundings add
    // up to 3 * 2^-24 * 10.
    const double roundings = 2e-6;
    kernel->tolerance = {"Relative", relative, LOG_ERROR + roundings, 0};
    return *this;
}

ACLV_BACKEND(backend, "acl") {
    static const std::string version = release();
    Scheduler::get().set_num_threads(1);  // the workers are the parallelism
    backend->version = version.c_str();
    backend->target = "arm";
    static const char *const settings[] = {
        "fast math", multiplies_in_bfloat16() ? "on, with bfloat16" : fast_math() ? "on" : "off", nullptr};
    backend->settings = settings;
    listing = backend;
    for (auto list_kernels : families()) list_kernels();
}
