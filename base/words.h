/* Words of the tables that kernels and JIT compilers write as text. */
#pragma once

#include "base/lines.h"

static inline void words_skip_blanks(struct cursor *line)
{
	while (line->at < line->end && *line->at <= ' ')
		line->at++;
}

/* Empty at the end of the line. */
static inline struct cursor words_take(struct cursor *line)
{
	words_skip_blanks(line);
	const uint8_t *start = line->at;

	while (cursor_left(line) && *line->at > ' ')
		line->at++;
	return (struct cursor){ .at = start, .end = line->at };
}

/* A word of up to 16 hexadecimal digits, with or without 0x. */
static inline bool words_take_hex(struct cursor *line, uint64_t *value)
{
	struct cursor word = words_take(line);

	if (cursor_left(&word) > 2 && word.at[0] == '0' && word.at[1] == 'x')
		word.at += 2;
	if (!cursor_left(&word) || cursor_left(&word) > 16)
		return false;
	for (*value = 0; word.at < word.end; word.at++) {
		const unsigned digit = *word.at - (unsigned)'0';
		const unsigned letter = (*word.at | 0x20u) - 'a';

		if (digit > 9 && letter > 5)
			return false;
		*value = *value << 4 | (digit <= 9 ? digit : letter + 10);
	}
	return true;
}

/* The whole lines at the start of a piece of a file. */
static inline struct cursor words_whole_lines(struct cursor piece)
{
	while (piece.end > piece.at && piece.end[-1] != '\n' && piece.end[-1] != '\r')
		piece.end--;
	return piece;
}
