/*
 * A trace repeats a few names on every line. This remembers their ids by their first and last
 * bytes, which is much quicker than hashing and comparing each again. All zero is empty.
 */
#pragma once

#include "base/scan.h"
#include "libsample/trace.h"

enum {
	RECENT_NAME_BITS = 11
};

struct recent_name {
	uint64_t head, tail;
	uint32_t length;
	string_id id;
};

struct recent_names {
	struct recent_name slots[1 << RECENT_NAME_BITS];
};

/* The two ends overlap in a short name, and hold all of it. */
static inline struct recent_name recent_name_key(const char *text, size_t length)
{
	struct recent_name key = { .length = (uint32_t)length };

	if (length >= sizeof(uint64_t)) {
		memcpy(&key.head, text, sizeof(uint64_t));
		memcpy(&key.tail, text + length - sizeof(uint64_t), sizeof(uint64_t));
	} else if (length >= sizeof(uint32_t)) {
		uint32_t head, tail;

		memcpy(&head, text, sizeof head);
		memcpy(&tail, text + length - sizeof tail, sizeof tail);
		key.head = head;
		key.tail = tail;
	} else {
		for (size_t i = 0; i < length; i++)
			key.head = key.head << 8 | (uint8_t)text[i];
	}
	return key;
}

static inline string_id recent_names_intern(struct recent_names *names, struct string_set *strings,
					    struct scan text)
{
	const size_t length = scan_length(text);
	struct recent_name key = recent_name_key(text.at, length);
	const uint64_t hash = (key.head * 0x9e3779b97f4a7c15u + key.tail) * 0xbf58476d1ce4e5b9u;
	struct recent_name *slot = &names->slots[hash >> (64 - RECENT_NAME_BITS)];

	if (LIKELY(slot->head == key.head && slot->tail == key.tail && slot->length == length) &&
	    (length <= sizeof key.head + sizeof key.tail ||
	     memcmp(string_set_text(strings, slot->id), text.at,
		    string_set_length(strings, slot->id)) == 0))
		return slot->id;
	key.id = scan_intern(text, strings, TRACE_NAME_LIMIT);
	*slot = key;
	return key.id;
}
