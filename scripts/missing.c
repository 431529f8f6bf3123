/* What Debian 13's static libraries call, and neither they nor an older C library hold. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* elfutils 0.192: a tree begins with its root. No two threads share one here, so none is locked. */
typedef int comparison(const void *left, const void *right);

void eu_search_tree_init(void **root)
{
	*root = NULL;
}

void eu_tdestroy(void **root, void (*free_node)(void *node))
{
	tdestroy(*root, free_node);
	*root = NULL;
}

void eu_search_tree_fini(void **root, void (*free_node)(void *node))
{
	eu_tdestroy(root, free_node);
}

void *eu_tsearch(const void *key, void **root, comparison *compare)
{
	return tsearch(key, root, compare);
}

void *eu_tfind(const void *key, void **root, comparison *compare)
{
	return tfind(key, root, compare);
}

void *eu_tdelete(const void *key, void **root, comparison *compare)
{
	return tdelete(key, root, compare);
}

/* glibc 2.38 renamed these when they learnt to read 0b, which the libraries never need. */
#if __GLIBC__ == 2 && __GLIBC_MINOR__ < 38
#define DEFINE_CONVERSION(type, name)                                                              \
	type __isoc23_##name(const char *text, char **end, int base)                               \
	{                                                                                          \
		return name(text, end, base);                                                      \
	}
#define DEFINE_SCAN(type, name)                                                                    \
	int __isoc23_##name(type from, const char *format, ...)                                    \
	{                                                                                          \
		va_list arguments;                                                                 \
		va_start(arguments, format);                                                       \
		const int count = v##name(from, format, arguments);                                \
		va_end(arguments);                                                                 \
		return count;                                                                      \
	}

DEFINE_CONVERSION(long, strtol)
DEFINE_CONVERSION(long long, strtoll)
DEFINE_CONVERSION(unsigned long, strtoul)
DEFINE_CONVERSION(unsigned long long, strtoull)
DEFINE_SCAN(FILE *, fscanf)
DEFINE_SCAN(const char *, sscanf)
#endif
