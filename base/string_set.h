/*
 * Interns byte strings: equal strings get one id, and id 0 is the empty string. All zero is an
 * empty set. A string never moves and is followed by a NUL, though it may hold others.
 */
#pragma once

#include "base/id_index.h"
#include "base/vector.h"

typedef uint32_t string_id;

struct string_entry {
	const char *text;
	size_t length;
};

struct string_set {
	VECTOR(struct string_entry) entries; /* string N is entry N - 1 */
	VECTOR(char *) blocks;
	char *room; /* the unused end of the newest small block */
	size_t room_size;
	struct id_index index;
};

void string_set_fini(struct string_set *set);
string_id string_set_intern_bytes(struct string_set *set, const void *bytes, size_t length);

/* NULL is taken as the empty string. */
static inline string_id string_set_intern(struct string_set *set, const char *text)
{
	return text ? string_set_intern_bytes(set, text, strlen(text)) : 0;
}

static inline const char *string_set_text(const struct string_set *set, string_id id)
{
	return id ? set->entries.items[id - 1].text : "";
}

static inline size_t string_set_length(const struct string_set *set, string_id id)
{
	return id ? set->entries.items[id - 1].length : 0;
}

/* One more than the highest id. */
static inline uint32_t string_set_count(const struct string_set *set)
{
	return (uint32_t)set->entries.count + 1;
}
