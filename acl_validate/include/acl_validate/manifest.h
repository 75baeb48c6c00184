/* Part of acl_validate.h: listing kernels. The judging side checks the names and values, as it does for Python. */
#ifndef ACL_VALIDATE_MANIFEST_H
#define ACL_VALIDATE_MANIFEST_H

#define ACLV_BETWEEN_NAMES_ " ,\t\n"

/* Moves to the next word and returns its length, or 0 at the end. */
static inline size_t aclv_word_(const char **at, const char *separators) {
    *at += strspn(*at, separators);
    return strcspn(*at, separators);
}

static inline int aclv_listed_(const char *words, const char *word) {
    size_t length;
    for (; (length = aclv_word_(&words, ACLV_BETWEEN_NAMES_)) != 0; words += length)
        if (length == strlen(word) && !memcmp(words, word, length)) return 1;
    return 0;
}

/* Each of these adds a member to an object that has one already. */
static inline void aclv_put_key_(aclv_text_ *text, const char *key) {
    aclv_put_(text, ",");
    aclv_put_string_(text, key, strlen(key));
    aclv_put_(text, ":");
}

static inline void aclv_put_words_(aclv_text_ *text, const char *key, const char *words, const char *separators) {
    size_t length, count = 0;
    if (!words) return;
    aclv_put_key_(text, key);
    aclv_put_(text, "[");
    for (; (length = aclv_word_(&words, separators)) != 0; words += length) {
        if (count++) aclv_put_(text, ",");
        aclv_put_string_(text, words, length);
    }
    aclv_put_(text, "]");
}

static inline void aclv_put_option_(aclv_text_ *text, const char *key, const char *value) {
    if (!value) return;
    aclv_put_key_(text, key);
    aclv_put_string_(text, value, strlen(value));
}

static inline void aclv_put_number_(aclv_text_ *text, const char *key, double value) {
    char digits[40];
    snprintf(digits, sizeof digits, "%.17g", value);
    if (!strcmp(digits, "0")) return;
    aclv_put_key_(text, key);
    /* JSON has no inf or nan. As text they get the message for any other bad value. */
    if (strchr(digits, 'n')) {
        aclv_put_string_(text, digits, strlen(digits));
    } else {
        aclv_put_(text, digits);
    }
}

static inline aclv_kernel *aclv_add(aclv_backend *backend, const char *op, aclv_function function, const char *takes,
                                    const char *dtypes) {
    aclv_kernel *kernel = (aclv_kernel *)aclv_zeroed_(sizeof *kernel);
    aclv_text_ names = {NULL, 0};
    if (!op || !function || !takes || !dtypes) aclv_die_("aclv_add was given NULL");
    aclv_put_(&names, takes);
    if (!aclv_listed_(takes, "out")) aclv_put_(&names, " out");
    kernel->function_ = function;
    kernel->takes_ = names.data;
    kernel->only_ = (aclv_text_ *)aclv_zeroed_(sizeof(aclv_text_));
    kernel->declared_ = (aclv_text_ *)aclv_zeroed_(sizeof(aclv_text_));
    aclv_put_(kernel->declared_, "{\"op\":");
    aclv_put_string_(kernel->declared_, op, strlen(op));
    aclv_put_words_(kernel->declared_, "takes", names.data, ACLV_BETWEEN_NAMES_);
    aclv_put_words_(kernel->declared_, "dtypes", dtypes, ACLV_BETWEEN_NAMES_);
    backend->kernels_ = (aclv_kernel **)aclv_resize_(backend->kernels_, (backend->count_ + 1) * sizeof kernel);
    backend->kernels_[backend->count_++] = kernel;
    return kernel;
}

static inline void aclv_only(aclv_kernel *kernel, const char *name, const char *values) {
    if (!name || !values) aclv_die_("aclv_only was given NULL");
    aclv_put_words_(kernel->only_, name, values, " \t\n");
}

static inline void aclv_put_kernel_(aclv_text_ *text, const aclv_kernel *kernel) {
    if (kernel->alignment > 4096 || (kernel->alignment & (kernel->alignment - 1)))
        aclv_die_("a kernel's alignment must be a power of two, up to 4096");
    aclv_put_(text, kernel->declared_->data);
    aclv_put_words_(text, "layouts", kernel->layouts, ACLV_BETWEEN_NAMES_);
    aclv_put_words_(text, "in_place", kernel->in_place, ACLV_BETWEEN_NAMES_);
    aclv_put_option_(text, "name", kernel->name);
    aclv_put_option_(text, "accumulate", kernel->accumulate);
    aclv_put_option_(text, "input_precision", kernel->input_precision);
    aclv_put_option_(text, "algorithm", kernel->algorithm);
    aclv_put_option_(text, "requantize", kernel->requantize);
    aclv_put_option_(text, "nan", kernel->nan);
    aclv_put_option_(text, "compute", kernel->compute);
    aclv_put_option_(text, "summation", kernel->summation);
    aclv_put_number_(text, "ulps", kernel->ulps);
    aclv_put_number_(text, "overread", (double)kernel->overread);
    if (kernel->strided) aclv_put_(text, ",\"strided\":true");
    if (kernel->empty) aclv_put_(text, ",\"empty\":true");
    if (kernel->deterministic) aclv_put_(text, ",\"deterministic\":true");
    if (kernel->flush) aclv_put_(text, ",\"flush\":true");
    if (kernel->only_->length) {
        aclv_put_(text, ",\"only\":{");
        aclv_put_(text, kernel->only_->data + 1); /* less its first comma */
        aclv_put_(text, "}");
    }
    if (kernel->tolerance.policy) {
        aclv_put_(text, ",\"tolerance\":{\"policy\":");
        aclv_put_string_(text, kernel->tolerance.policy, strlen(kernel->tolerance.policy));
        aclv_put_number_(text, "limit", kernel->tolerance.limit);
        if (strcmp(kernel->tolerance.policy, "Exact") && kernel->tolerance.limit >= 0 && kernel->tolerance.limit <= 0)
            aclv_put_(text, ",\"limit\":0");
        aclv_put_number_(text, "absolute", kernel->tolerance.absolute);
        aclv_put_number_(text, "mismatches", kernel->tolerance.mismatches);
        aclv_put_(text, "}");
    }
    aclv_put_(text, "}");
}

static inline void aclv_send_manifest_(int to, const char *name, const aclv_backend *backend) {
    aclv_text_ text = {NULL, 0};
    size_t i;
    aclv_put_(&text, "{\"type\":\"manifest\"");
    aclv_put_number_(&text, "protocol", ACLV_PROTOCOL);
    aclv_put_option_(&text, "name", name);
    aclv_put_option_(&text, "version", backend->version);
    aclv_put_option_(&text, "target", backend->target);
    aclv_put_option_(&text, "nan", backend->nan);
    for (i = 0; backend->settings && backend->settings[i] && backend->settings[i + 1]; i += 2) {
        aclv_put_(&text, i ? "," : ",\"settings\":{");
        aclv_put_string_(&text, backend->settings[i], strlen(backend->settings[i]));
        aclv_put_(&text, ":");
        aclv_put_string_(&text, backend->settings[i + 1], strlen(backend->settings[i + 1]));
    }
    if (i) aclv_put_(&text, "}");
    aclv_put_(&text, ",\"kernels\":[");
    for (i = 0; i < backend->count_; i++) {
        if (i) aclv_put_(&text, ",");
        aclv_put_kernel_(&text, backend->kernels_[i]);
    }
    aclv_put_(&text, "]}");
    aclv_send_(to, text.data, 0);
    free(text.data);
}

#endif
