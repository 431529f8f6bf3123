/* The few macros that every folder uses. */
#pragma once

#define ARRAY_COUNT(array) (sizeof(array) / sizeof((array)[0]))

#undef MIN
#undef MAX
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* Calls `function(&variable)` when the variable leaves its scope. */
#define CLEANUP(function) __attribute__((cleanup(function)))

/* Defines `noun_freep`, for `CLEANUP(noun_freep) struct noun *x = noun_new();`. */
#define DEFINE_FREEP(noun)                                                                         \
	static inline void noun##_freep(struct noun **pointer)                                     \
	{                                                                                          \
		noun##_free(*pointer);                                                             \
	}                                                                                          \
	struct noun

#define NS_PER_US 1000ull
#define NS_PER_MS 1000000ull
#define NS_PER_SECOND 1000000000ull

/* Repeats a call that a signal interrupted. glibc's headers have it, and musl's do not. */
#ifndef TEMP_FAILURE_RETRY
#define TEMP_FAILURE_RETRY(call)                                                                   \
	({                                                                                         \
		long result_;                                                                      \
		while ((result_ = (long)(call)) == -1 && errno == EINTR)                           \
			continue;                                                                  \
		result_;                                                                           \
	})
#endif
