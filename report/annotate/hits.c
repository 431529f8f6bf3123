#include "report/annotate/hits.h"

#include "base/map.h"

/* The innermost location of the innermost frame that holds the function, or 0. */
static location_id find_call(const struct profile *profile, path_id path, function_id function,
			     bool *is_self)
{
	location_id innermost = 0;

	for (*is_self = true; path; path = profile_path(profile, path)->callers) {
		const function_id here = profile_path_function(profile, path);

		if (!innermost)
			innermost = profile_path(profile, path)->location;
		if (here == function)
			return innermost;
		if (!(profile_function(profile, here)->flags & FUNCTION_INLINED)) {
			innermost = 0;
			*is_self = false;
		}
	}
	return 0;
}

static int compare_hits(const void *left, const void *right)
{
	const struct hit *a = left, *b = right;

	if (a->frame.image != b->frame.image)
		return COMPARE(a->frame.image, b->frame.image);
	if (a->frame.offset != b->frame.offset)
		return COMPARE(a->frame.offset, b->frame.offset);
	return COMPARE(a->line, b->line);
}

void hits_find(hit_list *hits, const struct profile *profile, const struct profile_event *event,
	       function_id function)
{
	CLEANUP(map_fini) struct map numbers = { 0 };

	vector_for_each(entry, &event->entries) {
		bool is_self;
		const location_id id = find_call(profile, entry->path, function, &is_self);
		const struct location *location = profile_location(profile, id);
		struct hit *hit;

		/* Which instruction a tail caller left by is not known. */
		if (!id ||
		    catalog_frame(profile->catalog, location->frame)->flags & FRAME_IS_TAIL_CALLER)
			continue;
		if (!map_get(&numbers, id)) {
			struct frame frame = *catalog_frame(profile->catalog, location->frame);

			frame.offset -= frame.offset && frame.flags & FRAME_IS_RETURN;
			vector_push(hits, (struct hit){ frame, location->file, location->line });
			map_set(&numbers, id, hits->count);
		}
		hit = &hits->items[map_get(&numbers, id) - 1];
		weight_add(&hit->total, &entry->weight);
		if (is_self)
			weight_add(&hit->self, &entry->weight);
	}
	vector_sort(hits, compare_hits);
}
