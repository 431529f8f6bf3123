#include "base/suggest.h"

#include "base/macros.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

enum {
	LONGEST_COMPARED = 96
};

static bool same(char left, char right)
{
	return tolower((unsigned char)left) == tolower((unsigned char)right);
}

/* Insertions, deletions, changes and swaps of neighbours, ignoring case. */
static size_t edit_distance(const char *from, const char *to)
{
	const size_t height = strnlen(from, LONGEST_COMPARED),
		     width = strnlen(to, LONGEST_COMPARED);
	size_t rows[3][LONGEST_COMPARED + 1];

	for (size_t x = 0; x <= width; x++)
		rows[0][x] = x;
	for (size_t y = 1; y <= height; y++) {
		size_t *row = rows[y % 3];
		const size_t *above = rows[(y + 2) % 3], *two_above = rows[(y + 1) % 3];

		row[0] = y;
		for (size_t x = 1; x <= width; x++) {
			row[x] = MIN(above[x], row[x - 1]) + 1;
			row[x] = MIN(row[x], above[x - 1] + !same(from[y - 1], to[x - 1]));
			if (x > 1 && y > 1 && same(from[y - 1], to[x - 2]) &&
			    same(from[y - 2], to[x - 1]))
				row[x] = MIN(row[x], two_above[x - 2] + 1);
		}
	}
	return rows[height % 3][width];
}

struct suggestion suggestion_for(const char *typed)
{
	return (struct suggestion){ .typed = typed, .distance = strlen(typed) / 2 + 2 };
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
	size_t distance = edit_distance(suggestion->typed, candidate);

	/* An abbreviation is nearer than its missing letters say. */
	if (distance > 2 && strlen(suggestion->typed) >= 3 && strstr(candidate, suggestion->typed))
		distance = 2;
	if (distance < suggestion->distance) {
		suggestion->distance = distance;
		suggestion->best = candidate;
	}
}
