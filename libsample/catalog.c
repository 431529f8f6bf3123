#include "libsample/catalog.h"

_Static_assert(sizeof(struct image) == 40 && sizeof(struct stored_symbol) == 24 &&
		       sizeof(struct place) == 24 && sizeof(struct frame) == 24,
	       "interned structs have no padding");

static void init_stacks(struct catalog *catalog)
{
	catalog_intern_frame(catalog, &(struct frame){ 0 });
	/* No real stack has this key, so even frame 0 alone is a stack of its own. */
	catalog_push_frame(catalog, UINT32_MAX, 0);
	memset(catalog->stacks.keys.bytes, 0, sizeof(struct stack));
}

void catalog_init(struct catalog *catalog)
{
	*catalog = (struct catalog){ 0 };
	catalog_intern_counter(catalog, &(struct counter){ 0 });
	catalog_intern_image(catalog, &(struct image){ 0 });
	catalog_intern_place(catalog, &(struct place){ 0 });
	init_stacks(catalog);
}

void catalog_fini(struct catalog *catalog)
{
	string_set_fini(&catalog->strings);
	key_set_fini(&catalog->counter_keys);
	vector_fini(&catalog->counters);
	key_set_fini(&catalog->images);
	key_set_fini(&catalog->symbols);
	key_set_fini(&catalog->places);
	key_set_fini(&catalog->frames);
	key_set_fini(&catalog->stacks);
}

void catalog_forget_stacks(struct catalog *catalog)
{
	key_set_fini(&catalog->frames);
	key_set_fini(&catalog->stacks);
	init_stacks(catalog);
	catalog->generation++;
}

counter_id catalog_intern_counter(struct catalog *catalog, const struct counter *counter)
{
	const uint32_t key[] = { counter->name, counter->kind };
	const counter_id id = key_set_intern(&catalog->counter_keys, key, sizeof key);

	if (id == catalog->counters.count)
		vector_push(&catalog->counters, *counter);
	else if (catalog->counters.items[id].period != counter->period)
		catalog->counters.items[id].period = 0;
	return id;
}

void catalog_unpack_stack(const struct catalog *catalog, stack_id stack, frame_list *frames)
{
	frames->count = 0;
	for (; stack; stack = catalog_stack(catalog, stack)->callers)
		vector_push(frames, catalog_stack(catalog, stack)->frame);
}

stack_id catalog_push_frames(struct catalog *catalog, stack_id callers, const frame_id *frames,
			     size_t count)
{
	while (count)
		callers = catalog_push_frame(catalog, callers, frames[--count]);
	return callers;
}
