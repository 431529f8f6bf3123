/* A piece of a line, and the few ways in which the text formats take one apart. */
#pragma once

#include "base/lines.h"
#include "libsample/catalog.h"

struct span {
	const char *start;
	const char *end;
};

static inline struct span span_of_line(const struct line *line)
{
	return (struct span){ line->text, line->text + line->length };
}

static inline size_t span_length(struct span span)
{
	return (size_t)(span.end - span.start);
}

static inline bool span_is_empty(struct span span)
{
	return span.start == span.end;
}

static inline bool span_starts_with(struct span span, const char *prefix)
{
	return span_length(span) >= strlen(prefix) &&
	       memcmp(span.start, prefix, strlen(prefix)) == 0;
}

static inline bool span_equals(struct span span, const char *text)
{
	return span_length(span) == strlen(text) && span_starts_with(span, text);
}

static inline bool span_contains(struct span span, const char *part)
{
	return span_length(span) && memmem(span.start, span_length(span), part, strlen(part));
}

/* Removes the suffix, if the span has it. */
static inline bool span_cut_suffix(struct span *span, const char *suffix)
{
	const size_t length = strlen(suffix);

	if (span_length(*span) < length || memcmp(span->end - length, suffix, length) != 0)
		return false;
	span->end -= length;
	return true;
}

struct span span_trim(struct span span);

/* Each removes a word and the blanks on its outer side; the word is empty when none is left. */
struct span span_cut_first_word(struct span *span);
struct span span_cut_last_word(struct span *span);

/* Removes and gives all up to the first `separator`, which goes too; or all, if there is none. */
struct span span_cut_until(struct span *span, char separator);

/* Both need the whole span to be digits, and the value to fit. */
bool span_read_decimal(struct span span, uint64_t *value);
bool span_read_hex(struct span span, uint64_t *value);

/* As a name: cut at the limit of length, and at a NUL. */
string_id span_intern(struct span span, struct catalog *catalog);
