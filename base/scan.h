/*
 * The one scanner of text: a range of characters, which need not end in a NUL, and steps that take
 * from its start or, as scan_back_*(), from its end. Questions take the range by value. A step that
 * does not match moves nothing and returns false. A blank is a space or a tab.
 */
#pragma once

#include "base/cursor.h"
#include "base/string_set.h"

#include <endian.h>

struct scan {
	const char *at;
	const char *end;
};

static inline struct scan scan_over(const void *text, size_t length)
{
	return (struct scan){ text, (const char *)text + length };
}

static inline struct scan scan_of_cursor(struct cursor bytes)
{
	return (struct scan){ (const char *)bytes.at, (const char *)bytes.end };
}

static inline size_t scan_length(struct scan scan)
{
	return (size_t)(scan.end - scan.at);
}

static inline bool scan_is_empty(struct scan scan)
{
	return scan.at == scan.end;
}

/* The next character, or NUL at the end. */
static inline char scan_peek(struct scan scan)
{
	return scan.at < scan.end ? *scan.at : '\0';
}

static inline bool scan_is_blank(char character)
{
	return character == ' ' || character == '\t';
}

static inline bool scan_is_digit(char character)
{
	return (unsigned char)(character - '0') < 10;
}

static inline void scan_blanks(struct scan *scan)
{
	while (scan->at < scan->end && scan_is_blank(*scan->at))
		scan->at++;
}

/* Spaces alone, for formats that pad columns and indent. Counts them. */
static inline size_t scan_spaces(struct scan *scan)
{
	const char *start = scan->at, *at = start;

	for (uint64_t word; (size_t)(scan->end - at) >= sizeof word; at += sizeof word) {
		memcpy(&word, at, sizeof word);
		word = le64toh(word) ^ 0x2020202020202020u;
		if (word) {
			scan->at = at + __builtin_ctzll(word) / 8;
			return (size_t)(scan->at - start);
		}
	}
	while (at < scan->end && *at == ' ')
		at++;
	scan->at = at;
	return (size_t)(at - start);
}

static inline bool scan_char(struct scan *scan, char wanted)
{
	if (scan->at == scan->end || *scan->at != wanted)
		return false;
	scan->at++;
	return true;
}

static inline bool scan_text(struct scan *scan, const char *wanted)
{
	const size_t length = strlen(wanted);

	if (scan_length(*scan) < length || memcmp(scan->at, wanted, length) != 0)
		return false;
	scan->at += length;
	return true;
}

static inline bool scan_starts_with(struct scan scan, const char *wanted)
{
	return scan_text(&scan, wanted);
}

static inline bool scan_equals(struct scan scan, const char *wanted)
{
	return scan_length(scan) == strlen(wanted) && scan_starts_with(scan, wanted);
}

static inline bool scan_contains(struct scan scan, const char *part)
{
	return !scan_is_empty(scan) && memmem(scan.at, scan_length(scan), part, strlen(part));
}

enum {
	/* So many digits always fit in 64 bits. */
	SCAN_SAFE_DECIMAL_DIGITS = 19,
	SCAN_SAFE_HEX_DIGITS = 16,
};

/* Whether a longer run of digits fits too. */
__attribute__((cold, pure)) bool scan_digits_fit(const char *start, const char *end, unsigned base);

/* This and scan_hex() do not match a number beyond 64 bits. With no digit, the value is 0. */
static inline bool scan_decimal(struct scan *scan, uint64_t *value)
{
	const char *start = scan->at, *at = start;
	uint64_t sum = 0;

	for (; at < scan->end && scan_is_digit(*at); at++)
		sum = sum * 10 + (uint64_t)(*at - '0');
	*value = sum;
	if (UNLIKELY(at - start > SCAN_SAFE_DECIMAL_DIGITS) && !scan_digits_fit(start, at, 10))
		return false;
	scan->at = at;
	return at > start;
}

/* Gives 16 or more for any other character. */
static inline unsigned scan_hex_digit(char character)
{
	if (scan_is_digit(character))
		return (unsigned)(character - '0');
	return (unsigned char)((character | ('a' - 'A')) - 'a') + 10u;
}

static inline bool scan_hex(struct scan *scan, uint64_t *value)
{
	const char *start = scan->at, *at = start;
	uint64_t sum = 0;

	for (unsigned digit; at < scan->end && (digit = scan_hex_digit(*at)) < 16; at++)
		sum = sum << 4 | digit;
	*value = sum;
	if (UNLIKELY(at - start > SCAN_SAFE_HEX_DIGITS) && !scan_digits_fit(start, at, 16))
		return false;
	scan->at = at;
	return at > start;
}

/* Whether all of the text is one number. */
static inline bool scan_is_decimal(struct scan scan, uint64_t *value)
{
	uint64_t number;

	if (!scan_decimal(&scan, &number) || !scan_is_empty(scan))
		return false;
	*value = number;
	return true;
}

static inline bool scan_is_hex(struct scan scan, uint64_t *value)
{
	uint64_t number;

	if (!scan_hex(&scan, &number) || !scan_is_empty(scan))
		return false;
	*value = number;
	return true;
}

/* Decimal, hexadecimal after "0x", or negative, which gives two's complement. */
__attribute__((always_inline)) static inline bool scan_number(struct scan *scan, uint64_t *value)
{
	struct scan rest = *scan;
	const bool negative = scan_char(&rest, '-');

	if (!(scan_text(&rest, "0x") ? scan_hex(&rest, value) : scan_decimal(&rest, value)))
		return false;
	if (negative)
		*value = 0 - *value;
	*scan = rest;
	return true;
}

/* Takes the digits among the next eight bytes all at once, or none near the end. Counts them. */
static inline unsigned scan_some_digits(struct scan *scan, unsigned most, uint64_t *value)
{
	uint64_t word;

	*value = 0;
	if (scan_length(*scan) < sizeof word)
		return 0;
	memcpy(&word, scan->at, sizeof word);
	word = le64toh(word) ^ 0x3030303030303030u;

	const uint64_t others = ((word + 0x0606060606060606u) | word) & 0xf0f0f0f0f0f0f0f0u;
	const unsigned count = MIN(others ? (unsigned)__builtin_ctzll(others) / 8 : 8, most);

	if (!count)
		return 0;
	/* Neighbours are joined into pairs, then into fours, then into one number. */
	word <<= 64 - 8 * count;
	word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ffu;
	word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffffu;
	*value = (word * 10000 + (word >> 32)) & UINT32_MAX;
	scan->at += count;
	return count;
}

/* Multiplies `*value` by 10 to the power of `decimals`, at most 9, and adds a fraction if one
 * follows. */
static inline void scan_fraction(struct scan *scan, unsigned decimals, uint64_t *value)
{
	static const uint32_t powers[] = { 1,	   10,	    100,      1000,	 10000,
					   100000, 1000000, 10000000, 100000000, 1000000000 };
	uint64_t fraction;

	*value *= powers[decimals];
	if (!scan_char(scan, '.'))
		return;

	decimals -= scan_some_digits(scan, decimals, &fraction);

	const char *at = scan->at;

	for (; decimals && at < scan->end && scan_is_digit(*at); decimals--)
		fraction = fraction * 10 + (uint64_t)(*at++ - '0');
	*value += fraction * powers[decimals];
	while (at < scan->end && scan_is_digit(*at))
		at++;
	scan->at = at;
}

/* A number with an optional fraction, scaled in that way. */
static inline bool scan_fixed(struct scan *scan, unsigned decimals, uint64_t *value)
{
	if (!scan_decimal(scan, value))
		return false;
	scan_fraction(scan, decimals, value);
	return true;
}

/* Moves to the first of either character, or to the end. */
static inline void scan_to_either(struct scan *scan, char one, char other)
{
	const uint64_t ones = 0x0101010101010101u;
	const char *at = scan->at;

	for (uint64_t word; (size_t)(scan->end - at) >= sizeof word; at += sizeof word) {
		memcpy(&word, at, sizeof word);

		const uint64_t left = le64toh(word) ^ ones * (uint8_t)one;
		const uint64_t right = le64toh(word) ^ ones * (uint8_t)other;
		/* The lowest bit of this is in the first byte that became zero. */
		const uint64_t found =
			(((left - ones) & ~left) | ((right - ones) & ~right)) & ones << 7;

		if (found) {
			scan->at = at + __builtin_ctzll(found) / 8;
			return;
		}
	}
	while (at < scan->end && *at != one && *at != other)
		at++;
	scan->at = at;
}

/* All up to the next blank. */
static inline struct scan scan_word(struct scan *scan)
{
	const char *start = scan->at;

	scan_to_either(scan, ' ', '\t');
	return (struct scan){ start, scan->at };
}

/* The word after any blanks. Empty at the end. */
static inline struct scan scan_next_word(struct scan *scan)
{
	scan_blanks(scan);
	return scan_word(scan);
}

/* Such a word as a hexadecimal number, with or without "0x". */
static inline bool scan_hex_word(struct scan *scan, uint64_t *value)
{
	struct scan rest = *scan;

	scan_blanks(&rest);
	scan_text(&rest, "0x");
	if (!scan_hex(&rest, value) || !(scan_is_empty(rest) || scan_is_blank(*rest.at)))
		return false;
	*scan = rest;
	return true;
}

/* Gives all before the first `separator` and moves past that; or gives all, if there is none. */
static inline struct scan scan_field(struct scan *scan, char separator)
{
	const char *found =
		scan_is_empty(*scan) ? NULL : memchr(scan->at, separator, scan_length(*scan));
	const struct scan field = { scan->at, found ? found : scan->end };

	scan->at = found ? found + 1 : scan->end;
	return field;
}

/* Gives all before the first `wanted`, and moves past that. */
static inline bool scan_until(struct scan *scan, const char *wanted, struct scan *before)
{
	const size_t length = strlen(wanted);

	for (const char *at = scan->at; (size_t)(scan->end - at) >= length; at++) {
		at = memchr(at, *wanted, (size_t)(scan->end - at) - length + 1);
		if (!at)
			break;
		if (memcmp(at, wanted, length) == 0) {
			*before = (struct scan){ scan->at, at };
			scan->at = at + length;
			return true;
		}
	}
	return false;
}

static inline void scan_back_blanks(struct scan *scan)
{
	while (scan->end > scan->at && scan_is_blank(scan->end[-1]))
		scan->end--;
}

/* The word before any blanks at the end. */
static inline struct scan scan_back_word(struct scan *scan)
{
	scan_back_blanks(scan);

	const char *end = scan->end;

	while (scan->end > scan->at && !scan_is_blank(scan->end[-1]))
		scan->end--;
	return (struct scan){ scan->end, end };
}

static inline bool scan_back_text(struct scan *scan, const char *wanted)
{
	const size_t length = strlen(wanted);

	if (scan_length(*scan) < length || memcmp(scan->end - length, wanted, length) != 0)
		return false;
	scan->end -= length;
	return true;
}

static inline bool scan_back_decimal(struct scan *scan, uint64_t *value)
{
	const char *start = scan->end;
	uint64_t sum = 0;

	for (uint64_t power = 1; start > scan->at && scan_is_digit(start[-1]); power *= 10)
		sum += (uint64_t)(*--start - '0') * power;
	*value = sum;
	if (start == scan->end || (UNLIKELY(scan->end - start > SCAN_SAFE_DECIMAL_DIGITS) &&
				   !scan_digits_fit(start, scan->end, 10)))
		return false;
	scan->end = start;
	return true;
}

static inline struct scan scan_trim(struct scan scan)
{
	scan_blanks(&scan);
	scan_back_blanks(&scan);
	return scan;
}

/* As a name, which is cut at a NUL and at `limit` bytes. Empty text gives 0. */
static inline string_id scan_intern(struct scan scan, struct string_set *strings, size_t limit)
{
	if (scan_is_empty(scan))
		return 0;
	return string_set_intern_bytes(strings, scan.at,
				       strnlen(scan.at, MIN(scan_length(scan), limit)));
}
