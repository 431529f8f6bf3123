#include "unwind/tasks/space.h"

struct space *space_new(void)
{
	return space_share(xcalloc(1, sizeof(struct space)));
}

struct space *space_share(struct space *space)
{
	space->references++;
	return space;
}

void space_release(struct space *space)
{
	if (!space || --space->references)
		return;
	vector_fini(&space->regions);
	free(space);
}

size_t space_first_above(const struct space *space, uint64_t address)
{
	size_t low = 0;

	for (size_t left = space->regions.count; left;) {
		const size_t half = left / 2;
		const bool below = space->regions.items[low + half].end <= address;

		low += below ? left - half : 0;
		left = half;
	}
	return low;
}

const struct region *space_find(const struct space *space, uint64_t address)
{
	const size_t index = space_first_above(space, address);

	if (index == space->regions.count || space->regions.items[index].start > address)
		return NULL;
	return &space->regions.items[index];
}

static bool is_already_mapped(const struct space *space, const struct region *region)
{
	const struct region *old = space_find(space, region->start);

	return old && old->image == region->image && old->end >= region->end &&
	       region_offset(old, region->start) == region->offset;
}

static struct space *unshare(struct space *space)
{
	if (space->references == 1)
		return space;

	struct space *copy = space_new();

	vector_for_each(region, &space->regions)
		vector_push(&copy->regions, *region);
	space_release(space);
	return copy;
}

/* Puts `count` pieces in place of the regions from `first` to before `last`. */
static void splice(struct space *space, size_t first, size_t last, const struct region *pieces,
		   size_t count)
{
	const size_t following = space->regions.count - last;

	vector_reserve(&space->regions, first + count + following);
	memmove(space->regions.items + first + count, space->regions.items + last,
		following * sizeof *pieces);
	memcpy(space->regions.items + first, pieces, count * sizeof *pieces);
	space->regions.count = first + count + following;
}

bool space_map(struct space **shared, struct region region)
{
	if (region.end <= region.start || is_already_mapped(*shared, &region))
		return false;

	struct space *space = *shared = unshare(*shared);
	const struct region *old = space->regions.items;
	const size_t first = space_first_above(space, region.start);
	size_t last = first, count = 0;
	struct region pieces[3];

	while (last < space->regions.count && old[last].start < region.end)
		last++;
	if (first == last && space->regions.count >= SPACE_REGION_LIMIT)
		return false;
	if (first < last && old[first].start < region.start) {
		pieces[count] = old[first];
		pieces[count++].end = region.start;
	}
	pieces[count++] = region;
	if (first < last && old[last - 1].end > region.end) {
		pieces[count] = old[last - 1];
		pieces[count].offset = region_offset(&old[last - 1], region.end);
		pieces[count++].start = region.end;
	}
	splice(space, first, last, pieces, count);
	return true;
}
