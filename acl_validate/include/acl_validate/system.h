/* Part of acl_validate.h: the system's headers, and what differs between compilers. */
#ifndef ACL_VALIDATE_SYSTEM_H
#define ACL_VALIDATE_SYSTEM_H

/* -std=c99 hides POSIX. If a system header came first, glibc has already decided that, and must be asked again. */
#if defined(__linux__) && defined(__STRICT_ANSI__) && !defined(_POSIX_C_SOURCE) && !defined(_GNU_SOURCE)
#define _POSIX_C_SOURCE 200809L
#ifdef __GLIBC__
#undef _FEATURES_H
#include <features.h>
#endif
#endif

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef SA_SIGINFO
#error "acl_validate.h needs POSIX signals: include it before <signal.h>, or compile with -D_POSIX_C_SOURCE=200809L"
#endif
#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "acl_validate.h needs a little-endian processor"
#endif

#ifdef __GNUC__
#define ACLV_PRINTF_(text, first) __attribute__((format(printf, text, first)))
#define ACLV_NORETURN_ __attribute__((noreturn))
#define ACLV_VISIBLE_ __attribute__((visibility("default")))
#else
#define ACLV_PRINTF_(text, first)
#define ACLV_NORETURN_
#define ACLV_VISIBLE_
#endif

#ifdef __cplusplus
#include <exception>
#define ACLV_EXPORT_ extern "C" ACLV_VISIBLE_
#else
#define ACLV_EXPORT_ ACLV_VISIBLE_
#endif

static inline ACLV_NORETURN_ void aclv_die_(const char *why) {
    fprintf(stderr, "acl_validate.h: %s\n", why);
    _exit(2);
}

static inline void *aclv_resize_(void *block, size_t bytes) {
    block = realloc(block, bytes ? bytes : 1);
    if (!block) aclv_die_("out of memory");
    return block;
}

static inline void *aclv_zeroed_(size_t bytes) { return memset(aclv_resize_(NULL, bytes), 0, bytes); }

#endif
