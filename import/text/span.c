#include "import/text/span.h"

static bool is_blank(char character)
{
	return character == ' ' || character == '\t';
}

struct span span_trim(struct span span)
{
	while (span.start < span.end && is_blank(*span.start))
		span.start++;
	while (span.start < span.end && is_blank(span.end[-1]))
		span.end--;
	return span;
}

struct span span_cut_first_word(struct span *span)
{
	while (span->start < span->end && is_blank(*span->start))
		span->start++;

	const char *start = span->start;

	while (span->start < span->end && !is_blank(*span->start))
		span->start++;
	return (struct span){ start, span->start };
}

struct span span_cut_last_word(struct span *span)
{
	while (span->start < span->end && is_blank(span->end[-1]))
		span->end--;

	const char *end = span->end;

	while (span->start < span->end && !is_blank(span->end[-1]))
		span->end--;
	return (struct span){ span->end, end };
}

struct span span_cut_until(struct span *span, char separator)
{
	const char *found =
		span_length(*span) ? memchr(span->start, separator, span_length(*span)) : NULL;
	const struct span part = { span->start, found ? found : span->end };

	span->start = found ? found + 1 : span->end;
	return part;
}

static bool read_number(struct span span, unsigned base, uint64_t *value)
{
	uint64_t number = 0;

	for (const char *at = span.start; at < span.end; at++) {
		const unsigned letter = (unsigned)(*at | ('a' - 'A')) - 'a';
		unsigned digit = (unsigned)*at - '0';

		if (digit > 9)
			digit = letter < base ? letter + 10 : base;
		if (digit >= base || __builtin_mul_overflow(number, base, &number) ||
		    __builtin_add_overflow(number, digit, &number))
			return false;
	}
	*value = number;
	return !span_is_empty(span);
}

bool span_read_decimal(struct span span, uint64_t *value)
{
	return read_number(span, 10, value);
}

bool span_read_hex(struct span span, uint64_t *value)
{
	return read_number(span, 16, value);
}

string_id span_intern(struct span span, struct catalog *catalog)
{
	if (span_is_empty(span))
		return 0;
	return string_set_intern_bytes(
		&catalog->strings, span.start,
		strnlen(span.start, MIN(span_length(span), NAME_LENGTH_LIMIT)));
}
