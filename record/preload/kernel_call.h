/*
 * System calls without libc. They touch neither errno nor any other thread-local storage, and no
 * sanitizer or other preloaded library sees them. A failure is a negative errno value.
 */
#pragma once

#include "arch/host.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#define KERNEL_CALL_PADDED(number, a, b, c, d, e, f, ...)                                          \
	host_system_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define kernel_call(...) KERNEL_CALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
