#include "base/string_set.h"

#include "base/hash.h"

enum {
	BLOCK_SIZE = 32 * 1024
};

void string_set_fini(struct string_set *set)
{
	vector_for_each(block, &set->blocks)
		free(*block);
	vector_fini(&set->blocks);
	vector_fini(&set->entries);
	id_index_fini(&set->index);
	*set = (struct string_set){ 0 };
}

static char *allocate(struct string_set *set, size_t size)
{
	if (size > BLOCK_SIZE / 4) {
		vector_push(&set->blocks, xmalloc(size));
		return vector_last(&set->blocks);
	}
	if (size > set->room_size) {
		set->room = xmalloc(BLOCK_SIZE);
		set->room_size = BLOCK_SIZE;
		vector_push(&set->blocks, set->room);
	}
	set->room += size;
	set->room_size -= size;
	return set->room - size;
}

string_id string_set_intern_bytes(struct string_set *set, const void *bytes, size_t length)
{
	if (!length)
		return 0;

	struct id_probe probe = id_probe_start(hash_bytes(bytes, length));
	string_id id;

	while (id_index_next(&set->index, &probe, &id))
		if (string_set_length(set, id) == length &&
		    memcmp(string_set_text(set, id), bytes, length) == 0)
			return id;

	char *copy = memcpy(allocate(set, length + 1), bytes, length);

	copy[length] = '\0';
	id = string_set_count(set);
	vector_push(&set->entries, (struct string_entry){ copy, length });
	id_index_add(&set->index, probe, id);
	return id;
}
