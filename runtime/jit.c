#include "runtime/jit.h"

#include "unwind/rules/execute.h"
#include "unwind/tasks/space.h"

enum {
	/* The catalog never forgets a name, and a program can make up new ones for ever. */
	NAME_BYTES_LIMIT = 64 * 1024 * 1024,
};

static bool has_room_for_inline(const struct catalog *catalog, place_id outer)
{
	unsigned depth = 1;

	for (; outer; outer = catalog_place(catalog, outer)->inlined_into)
		depth++;
	return depth < INLINE_DEPTH_LIMIT;
}

static string_id intern_name(struct jit_names *names, const char *text)
{
	const uint32_t known = string_set_count(&names->catalog->strings);
	const string_id id = catalog_intern_text(names->catalog, text);

	if (id >= known)
		names->bytes += strlen(text);
	return id;
}

place_id jit_place(struct jit_sample *sample, const struct jit_function *function)
{
	struct jit_names *names = sample->names;
	struct catalog *catalog = names->catalog;

	if (names->bytes >= NAME_BYTES_LIMIT ||
	    !has_room_for_inline(catalog, function->inlined_into))
		return 0;

	const uint32_t known = key_set_count(&catalog->places);
	const struct place place = { .function = intern_name(names, function->name),
				     .file = intern_name(names, function->file ?: ""),
				     .line = function->line,
				     .inlined_into = function->inlined_into,
				     .function_offset = function->first_line };
	const place_id id = catalog_intern_place(catalog, &place);

	if (id >= known)
		names->bytes += sizeof place;
	return id;
}

bool jit_stack_word(struct jit_sample *sample, uint64_t address, uint64_t *word)
{
	const unsigned size = sample->arch->word_size;

	for (size_t i = 0; i < ARRAY_COUNT(sample->stacks); i++) {
		if (stack_view_holds(&sample->stacks[i], address, size)) {
			*word = stack_view_word(&sample->stacks[i], address, size);
			return true;
		}
	}
	sample->missing = address;
	return false;
}

uint64_t jit_code_address(const struct jit_sample *sample, uint64_t word)
{
	return sample->space ? word & space_address_mask(sample->space, sample->arch) : word;
}

bool jit_is_code(const struct jit_sample *sample, uint64_t address)
{
	return sample->space && space_find(sample->space, address);
}

void jit_reread(struct jit_sample *sample)
{
	snapshot_begin(sample->memory, sample->fetch, sample->pid, sample->arch->word_size,
		       &(block_list){ 0 });
}

bool jit_read(struct jit_sample *sample, uint64_t address, void *into, size_t size)
{
	const struct iovec piece = { (void *)(uintptr_t)address, size };

	return address == (uintptr_t)address &&
	       sample->fetch(sample->pid, &piece, 1, into, size) == size;
}
