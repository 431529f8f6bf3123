/*
 * Compilers and linkers fold functions with identical code into one. Such code is named by all of
 * their symbols, as "[shared] first | second", and that is also what a packed recording stores.
 */
#pragma once

#include "base/buffer.h"
#include "base/text.h"

#define SHARED_PREFIX "[shared] "
#define SHARED_SEPARATOR " | "

static inline bool name_is_shared(const char *name)
{
	return text_starts_with(name, SHARED_PREFIX);
}

/* Puts the next symbol of `*rest`, which starts as a shared name, in `member`. False at the end. */
bool shared_name_next(const char **rest, struct buffer *member);

/* Puts in `member` the one symbol that a call site's name for its callee can stand for. */
bool shared_name_find(const char *name, const char *callee, struct buffer *member);

/* The symbol's name in the source: demangled, and without what a compiler adds to a clone's. */
void source_name_of(struct buffer *name, const char *symbol, bool is_short);
