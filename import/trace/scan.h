/* Steps through one line of text. A step that does not match moves nothing and returns false. */
#pragma once

#include "base/cursor.h"
#include "base/string_set.h"
#include "base/text.h"

#include <endian.h>

struct scan {
	const char *at;
	const char *end;
};

static inline struct scan scan_over(struct cursor bytes)
{
	return (struct scan){ (const char *)bytes.at, (const char *)bytes.end };
}

static inline size_t scan_left(const struct scan *scan)
{
	return (size_t)(scan->end - scan->at);
}

static inline char scan_peek(const struct scan *scan)
{
	return scan->at < scan->end ? *scan->at : '\0';
}

static inline bool scan_is_digit(char character)
{
	return (unsigned char)(character - '0') < 10;
}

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

	if (scan_left(scan) < length || memcmp(scan->at, wanted, length) != 0)
		return false;
	scan->at += length;
	return true;
}

static inline bool scan_starts_with(struct scan scan, const char *wanted)
{
	return scan_text(&scan, wanted);
}

/* Too many digits wrap around. */
static inline bool scan_decimal(struct scan *scan, uint64_t *value)
{
	const char *start = scan->at, *at = start;
	uint64_t sum = 0;

	for (; at < scan->end && scan_is_digit(*at); at++)
		sum = sum * 10 + (uint64_t)(*at - '0');
	*value = sum;
	scan->at = at;
	return at > start;
}

static inline bool scan_hex(struct scan *scan, uint64_t *value)
{
	const char *start = scan->at, *at = start;
	uint64_t sum = 0;

	for (; at < scan->end; at++) {
		if (scan_is_digit(*at))
			sum = sum << 4 | (uint64_t)(*at - '0');
		else if (*at >= 'a' && *at <= 'f')
			sum = sum << 4 | (uint64_t)(*at - 'a' + 10);
		else
			break;
	}
	*value = sum;
	scan->at = at;
	return at > start;
}

/* Decimal, hexadecimal after "0x", or negative, which gives two's complement. */
static inline bool scan_number(struct scan *scan, uint64_t *value)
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
	if (scan_left(scan) < sizeof word)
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

/* A number with an optional fraction, times 10 to the power of `decimals`, which is at most 9. */
static inline bool scan_fixed(struct scan *scan, unsigned decimals, uint64_t *value)
{
	static const uint32_t powers[] = { 1,	   10,	    100,      1000,	 10000,
					   100000, 1000000, 10000000, 100000000, 1000000000 };
	uint64_t fraction, unused;

	if (!scan_decimal(scan, value))
		return false;
	*value *= powers[decimals];
	if (!scan_char(scan, '.'))
		return true;

	decimals -= scan_some_digits(scan, decimals, &fraction);

	const char *at = scan->at;

	for (; decimals && at < scan->end && scan_is_digit(*at); decimals--)
		fraction = fraction * 10 + (uint64_t)(*at++ - '0');
	*value += fraction * powers[decimals];
	scan->at = at;
	scan_decimal(scan, &unused);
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

/* All up to the next space. */
static inline struct scan scan_word(struct scan *scan)
{
	const char *start = scan->at;

	scan_to_either(scan, ' ', ' ');
	return (struct scan){ start, scan->at };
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

/* The steps below take from the end. */

static inline void scan_back_spaces(struct scan *scan)
{
	while (scan->end > scan->at && scan->end[-1] == ' ')
		scan->end--;
}

static inline bool scan_back_text(struct scan *scan, const char *wanted)
{
	const size_t length = strlen(wanted);

	if (scan_left(scan) < length || memcmp(scan->end - length, wanted, length) != 0)
		return false;
	scan->end -= length;
	return true;
}

static inline bool scan_back_decimal(struct scan *scan, uint64_t *value)
{
	struct scan digits = { scan->end, scan->end };

	while (digits.at > scan->at && scan_is_digit(digits.at[-1]))
		digits.at--;
	scan->end = digits.at;
	return scan_decimal(&digits, value);
}

static inline string_id scan_intern(struct scan scan, struct string_set *strings)
{
	enum {
		LONGEST_NAME = 1024
	};

	return string_set_intern_bytes(strings, scan.at, MIN(scan_left(&scan), LONGEST_NAME));
}
