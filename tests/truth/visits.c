#include "tests/truth/visits.h"

static void find_function(struct visits *visits, struct image_store *images,
			  const struct space *space, uint64_t pc)
{
	const struct region *region = space_find(space, pc);
	struct binary *binary = region ? image_store_binary(images, region->image) : NULL;
	struct function_bounds bounds;
	uint64_t address;

	visits->low = visits->high = 0;
	visits->newest = (struct visit){ 0 };
	if (!binary ||
	    !image_store_address(images, region->image, region_offset(region, pc), &address) ||
	    !binary_function_bounds(binary, address, &bounds))
		return;
	visits->low = pc - (address - bounds.start);
	visits->high = pc + (bounds.end - address);
	visits->newest = (struct visit){ .start = region_offset(region, visits->low),
					 .image = region->image };
}

void visits_follow(struct visits *visits, struct image_store *images, const struct space *space,
		   uint64_t pc, uint32_t depth, bool by_jump)
{
	visit_list *open = &visits->open;

	if (pc < visits->low || pc >= visits->high)
		find_function(visits, images, space, pc);
	visits->newest.depth = depth;
	while (open->count && vector_last(open).depth > depth)
		open->count--;
	for (size_t i = open->count; i-- && open->items[i].depth == depth;)
		if (memcmp(&open->items[i], &visits->newest, sizeof visits->newest) == 0) {
			open->count = i + 1;
			return;
		}
	/* It ran off the end of one function into the next. */
	if (!by_jump && open->count && vector_last(open).depth == depth)
		open->count--;
	vector_push(open, visits->newest);
}

void visits_list_left(const struct visits *visits, visit_list *left)
{
	const struct visit *open = visits->open.items;

	left->count = 0;
	for (size_t i = 1; i < visits->open.count; i++)
		if (open[i - 1].depth == open[i].depth)
			vector_push(left, open[i - 1]);
}
