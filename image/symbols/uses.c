#include "image/symbols/uses.h"

#include "arch/arch.h"
#include "image/elf/program.h"

enum {
	USE_LIMIT = 64,
	CALLER_REACH = 64 * 1024,
};

struct search_for_user {
	const struct elf_file *file;
	const struct arch *arch;
	struct program program;
	struct extents extents;
	address_list starts; /* guessed, where no table has them */
	address_list uses;
};

static struct function_bounds find_bounds(struct search_for_user *search, uint64_t address)
{
	const address_list *starts = &search->starts;
	const struct code *text = &search->program.text;
	const size_t count = sorted_count_through(starts, address);
	struct function_bounds bounds;

	if (extents_find(&search->extents, search->file, address, &bounds) &&
	    bounds.source == BOUNDS_FROM_EH_FRAME)
		return bounds;
	if (!count)
		return (struct function_bounds){ 0 };
	return (struct function_bounds){
		.start = starts->items[count - 1],
		.end = count < starts->count ? starts->items[count] : text->address + text->size,
	};
}

static struct function_bounds take_largest_user(struct search_for_user *search)
{
	struct function_bounds largest = { 0 };

	for (size_t i = 0; i < MIN(search->uses.count, USE_LIMIT); i++) {
		const struct function_bounds user = find_bounds(search, search->uses.items[i]);

		if (user.end - user.start > largest.end - largest.start)
			largest = user;
	}
	search->uses.count = 0;
	return largest;
}

static void add_calls_of(struct search_for_user *search, uint64_t function)
{
	const struct arch *arch = search->arch;
	const struct code *text = &search->program.text;
	const uint64_t first = function - MIN(function, CALLER_REACH);
	uint64_t target;

	for (uint64_t end = first; end - first < 2 * CALLER_REACH;
	     end += arch->instruction_alignment)
		for (unsigned thumb = 0; thumb <= arch->has_thumb; thumb++)
			if (arch_call_target(arch, text, end, thumb, &target) && target == function)
				vector_push(&search->uses, end - 1);
}

struct function_bounds uses_find_function(const struct elf_file *file, uint64_t constant,
					  uint64_t least_size)
{
	struct search_for_user search = { .file = file, .arch = arch_by_id(file->arch) };

	if (!search.arch || !search.arch->find_uses)
		return (struct function_bounds){ 0 };
	search.program = elf_file_program(file);
	search.arch->find_uses(&search.program, constant, &search.uses);
	/* The pointers in its data would split a function at each label of a computed goto. */
	vector_for_each(segment, &search.program.segments)
		segment->is_writable = false;
	if (search.arch->guess_starts)
		search.arch->guess_starts(&search.program, &search.starts);

	struct function_bounds found = take_largest_user(&search);

	if (found.end && found.end - found.start < least_size) {
		add_calls_of(&search, found.start);
		found = take_largest_user(&search);
	}
	vector_fini(&search.program.segments);
	extents_fini(&search.extents);
	vector_fini(&search.starts);
	vector_fini(&search.uses);
	return found.end - found.start < least_size ? (struct function_bounds){ 0 } : found;
}
