/* Numbers as people type and read them. Each parser takes the whole text or fails. */
#pragma once

#include "base/error.h"

#include <stdint.h>

struct number_text {
	char text[32];
};

/* A decimal whole number from `least` to `most`. */
bool number_parse(const char *text, uint64_t least, uint64_t most, uint64_t *value,
		  struct error *error);

/* A finite decimal fraction from `least` to `most`. */
bool number_parse_real(const char *text, double least, double most, double *value,
		       struct error *error);

/* Bytes, with an optional K, M or G (powers of 1024), then an optional B or iB. */
bool number_parse_size(const char *text, uint64_t *bytes, struct error *error);

/* Seconds, or a number that ends in ns, us, ms, s, m or h. */
bool number_parse_duration(const char *text, uint64_t *nanoseconds, struct error *error);

struct number_text number_format_count(uint64_t count);		 /* 12,345 */
struct number_text number_format_size(uint64_t bytes);		 /* 12.1 KB */
struct number_text number_format_duration(uint64_t nanoseconds); /* 12.3 ms */
