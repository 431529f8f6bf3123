/*
 * A failure as a value. A fallible call takes `struct error *` last and returns false or NULL
 * once it has filled it. Only a program's top level prints it, as "PROGRAM: cause; remedy".
 */
#pragma once

#include "base/macros.h"

#include <stdbool.h>

struct error {
	char cause[1024];
	char remedy[512]; /* empty when there is none */
	int system_code;  /* the errno behind the cause, or 0 */
};

void error_fill(struct error *error, int system_code, const char *format, ...) PRINTF_LIKE(3, 4);
void error_fill_remedy(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
void error_fill_context(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

static inline bool error_failed(void)
{
	return false;
}

/* Each of these is false, for `return error_set(...)`, in a way that analysers can see. */
#define error_set(error, ...) (error_fill(error, 0, __VA_ARGS__), error_failed())
/* Appends ": " and the text of the errno value `code`. */
#define error_set_system(error, code, ...) (error_fill(error, code, __VA_ARGS__), error_failed())
#define error_remedy(error, ...) (error_fill_remedy(error, __VA_ARGS__), error_failed())
/* Puts "WHERE: " before the cause. */
#define error_context(error, ...) (error_fill_context(error, __VA_ARGS__), error_failed())

/* Both write one line to stderr, after the program's name, with control characters escaped. */
void error_print(const struct error *error);
void print_notice(const char *format, ...) PRINTF_LIKE(1, 2);
