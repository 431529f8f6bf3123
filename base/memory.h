/*
 * Allocation that does not return on failure. Sizes from input are bounded before they get here,
 * so running out means that the machine is too small, which no caller could mend.
 */
#pragma once

#include "base/macros.h"

#include <stddef.h>
#include <stdlib.h>

void *xmalloc(size_t size) __attribute__((malloc, returns_nonnull));
void *xcalloc(size_t count, size_t size) __attribute__((malloc, returns_nonnull));
void *xreallocarray(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
void *xmemdup(const void *bytes, size_t size) __attribute__((malloc, returns_nonnull));
char *xstrdup(const char *text) __attribute__((malloc, returns_nonnull));
char *xstrndup(const char *text, size_t length) __attribute__((malloc, returns_nonnull));
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));

_Noreturn void memory_exhausted(void);

/* The exit status after memory_exhausted(): 1, unless the program defines this function itself. */
int memory_exhausted_status(void);

static inline void freep(void *pointer)
{
	free(*(void **)pointer);
}

#define AUTO_FREE CLEANUP(freep)
