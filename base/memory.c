#include "base/memory.h"

#include <errno.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	LARGE_ARRAY_SIZE = 4 * 1024 * 1024
};

__attribute__((weak)) int memory_exhausted_status(void)
{
	return 1;
}

void memory_exhausted(void)
{
	fprintf(stderr, "%s: out of memory; raise the limit (ulimit -v) or use a smaller input\n",
		program_invocation_short_name);
	_exit(memory_exhausted_status());
}

static void *checked(void *memory)
{
	if (!memory)
		memory_exhausted();
	return memory;
}

/*
 * Large arrays are read at random, where small pages would miss the TLB each time. The advice
 * covers the block's whole mapping, since realloc() cannot move one that has been split.
 */
static void *prefer_huge_pages(void *array, size_t size)
{
	if (UNLIKELY(size >= LARGE_ARRAY_SIZE)) {
		const size_t before = (uintptr_t)array % (size_t)getpagesize();

		madvise((void *)((uintptr_t)array - before), before + malloc_usable_size(array),
			MADV_HUGEPAGE);
	}
	return array;
}

void *xmalloc(size_t size)
{
	return checked(malloc(MAX(size, 1)));
}

void *xcalloc(size_t count, size_t size)
{
	return prefer_huge_pages(checked(calloc(MAX(count, 1), MAX(size, 1))), count * size);
}

void *xreallocarray(void *old, size_t count, size_t size)
{
	return prefer_huge_pages(checked(reallocarray(old, MAX(count, 1), MAX(size, 1))),
				 count * size);
}

void *xmemdup(const void *bytes, size_t size)
{
	void *copy = xmalloc(size);

	return size ? memcpy(copy, bytes, size) : copy;
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
	return checked(strndup(text, length));
}

char *xasprintf(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	int length = vasprintf(&text, format, arguments);
	va_end(arguments);
	return checked(length < 0 ? NULL : text);
}
