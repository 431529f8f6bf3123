/* How printable text stands in a terminal's columns, in the current locale. */
#pragma once

#include "base/text.h"

#include <wchar.h>

/* Takes one character, which is '?' if the locale cannot show it, and returns its width. */
static inline size_t glyph_take(const char **text, wchar_t *character)
{
	uint32_t code_point;
	const size_t length = text_decode_utf8(*text, &code_point);
	const int width = length ? wcwidth((wchar_t)code_point) : -1;

	*text += MAX(length, 1);
	*character = width < 0 ? L'?' : (wchar_t)code_point;
	return width < 0 ? 1 : (size_t)width;
}

/* The width of the longest start of the text that fits `limit`, which ends at `*end`. */
static inline size_t glyph_fit(const char *text, size_t limit, const char **end)
{
	size_t width = 0;
	wchar_t character;

	for (*end = text; *text; *end = text) {
		const size_t next = width + glyph_take(&text, &character);

		if (next > limit)
			break;
		width = next;
	}
	return width;
}
