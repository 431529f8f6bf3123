/* Finds the valid word nearest to a mistyped one: offer every candidate, then read `best`. */
#pragma once

#include <stddef.h>

struct suggestion {
	const char *typed;
	const char *best; /* one of the candidates, or NULL while none is near enough */
	size_t distance;
};

struct suggestion suggestion_for(const char *typed);
void suggestion_offer(struct suggestion *suggestion, const char *candidate);
