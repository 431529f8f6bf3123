#include "base/number.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct unit {
	const char *suffix;
	double scale;
};

bool number_parse(const char *text, uint64_t least, uint64_t most, uint64_t *value,
		  struct error *error)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end, 10);
	if (isdigit((unsigned char)*text) && !*end && !errno && *value >= least && *value <= most)
		return true;
	error_set(error, "'%s' is not valid here", text);
	return error_remedy(error, "give a whole number from %" PRIu64 " to %" PRIu64, least, most);
}

/* strtod() without its hexadecimal, exponents, infinity and leading space. */
static const char *parse_decimal(const char *text, double *value)
{
	char *end;

	*value = strtod(text, &end);
	return end > text && end == text + strspn(text, "-.0123456789") ? end : NULL;
}

bool number_parse_real(const char *text, double least, double most, double *value,
		       struct error *error)
{
	const char *end = parse_decimal(text, value);

	if (end && !*end && *value >= least && *value <= most)
		return true;
	error_set(error, "'%s' is not valid here", text);
	return error_remedy(error, "give a number from %g to %g", least, most);
}

static bool parse_scaled(const char *text, const struct unit *units, uint64_t *result)
{
	double value;
	const char *suffix = parse_decimal(text, &value);

	if (!suffix || value < 0)
		return false;
	for (; units->suffix; units++)
		if (strcasecmp(suffix, units->suffix) == 0 && value * units->scale < 0x1p63) {
			*result = (uint64_t)(value * units->scale + 0.5);
			return true;
		}
	return false;
}

bool number_parse_size(const char *text, uint64_t *bytes, struct error *error)
{
	static const struct unit units[] = {
		{ "", 1 },	   { "B", 1 },	     { "K", 0x1p10 },	{ "KB", 0x1p10 },
		{ "KiB", 0x1p10 }, { "M", 0x1p20 },  { "MB", 0x1p20 },	{ "MiB", 0x1p20 },
		{ "G", 0x1p30 },   { "GB", 0x1p30 }, { "GiB", 0x1p30 }, { NULL, 0 },
	};

	if (parse_scaled(text, units, bytes))
		return true;
	error_set(error, "'%s' is not a size", text);
	return error_remedy(error, "give bytes, or a number with K, M or G, such as 20M");
}

bool number_parse_duration(const char *text, uint64_t *nanoseconds, struct error *error)
{
	static const struct unit units[] = {
		{ "", 1e9 },  { "ns", 1 },   { "us", 1e3 },   { "ms", 1e6 },
		{ "s", 1e9 }, { "m", 60e9 }, { "h", 3600e9 }, { NULL, 0 },
	};

	if (parse_scaled(text, units, nanoseconds))
		return true;
	error_set(error, "'%s' is not a duration", text);
	return error_remedy(error, "give seconds, or a number with ms, s, m or h, such as 2.5s");
}

struct number_text number_format_count(uint64_t count)
{
	struct number_text out = { "" };
	char digits[24];
	int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
	char *at = out.text;

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*at++ = ',';
		*at++ = digits[i];
	}
	return out;
}

/* `units` fall in scale, down to a last one of scale 1. */
static struct number_text format_scaled(uint64_t value, const struct unit *units)
{
	struct number_text out;

	while (units->scale > 1 && (double)value < units->scale)
		units++;

	double scaled = (double)value / units->scale;
	int decimals = units->scale <= 1 || scaled >= 100 ? 0 : scaled >= 10 ? 1 : 2;

	snprintf(out.text, sizeof out.text, "%.*f %s", decimals, scaled, units->suffix);
	return out;
}

struct number_text number_format_size(uint64_t bytes)
{
	static const struct unit units[] = {
		{ "GB", 0x1p30 }, { "MB", 0x1p20 }, { "KB", 0x1p10 }, { "bytes", 1 }
	};

	return format_scaled(bytes, units);
}

struct number_text number_format_duration(uint64_t nanoseconds)
{
	static const struct unit units[] = {
		{ "s", 1e9 }, { "ms", 1e6 }, { "us", 1e3 }, { "ns", 1 }
	};

	return format_scaled(nanoseconds, units);
}
