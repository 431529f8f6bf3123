#include "libsample/catalog.h"

_Static_assert(sizeof(struct image) == 40 && sizeof(struct stored_symbol) == 48 &&
		       sizeof(struct place) == 32 && sizeof(struct frame) == 24,
	       "interned structs have no padding");

static void init_stacks(struct catalog *catalog)
{
	catalog_intern_frame(catalog, &(struct frame){ 0 });
	vector_extend_to(&catalog->stacks, 1);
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
	vector_fini(&catalog->fingerprints);
	map_fini(&catalog->fingerprint_numbers);
	key_set_fini(&catalog->symbols);
	key_set_fini(&catalog->places);
	key_set_fini(&catalog->frames);
	vector_fini(&catalog->stacks);
	id_index_fini(&catalog->stack_index);
}

void catalog_forget_stacks(struct catalog *catalog)
{
	key_set_fini(&catalog->frames);
	vector_fini(&catalog->stacks);
	id_index_fini(&catalog->stack_index);
	init_stacks(catalog);
	catalog->generation++;
}

counter_id catalog_intern_counter(struct catalog *catalog, const struct counter *counter)
{
	const uint32_t key[] = { counter->name, counter->kind };
	const counter_id id = key_set_intern(&catalog->counter_keys, key, sizeof key);

	if (id == catalog->counters.count)
		vector_push(&catalog->counters, *counter);

	struct counter *known = &catalog->counters.items[id];

	if (known->period != counter->period)
		known->period = 0;
	if (known->frequency != counter->frequency)
		known->frequency = 0;
	return id;
}

void catalog_add_fingerprint(struct catalog *catalog, image_id image,
			     struct fingerprint fingerprint)
{
	const uint64_t number = map_get(&catalog->fingerprint_numbers, image);

	if (!image || !fingerprint.code)
		return;
	if (number) {
		struct fingerprint *known = &catalog->fingerprints.items[number - 1].fingerprint;

		if (memcmp(known, &fingerprint, sizeof *known) != 0)
			known->code = UINT64_MAX;
		return;
	}
	vector_push(&catalog->fingerprints,
		    (struct image_fingerprint){ .image = image, .fingerprint = fingerprint });
	map_set(&catalog->fingerprint_numbers, image, catalog->fingerprints.count);
}

struct fingerprint catalog_fingerprint(const struct catalog *catalog, image_id image)
{
	const uint64_t number = map_get(&catalog->fingerprint_numbers, image);

	return number ? catalog->fingerprints.items[number - 1].fingerprint
		      : (struct fingerprint){ 0 };
}

void catalog_unpack_stack(const struct catalog *catalog, stack_id stack, frame_list *frames)
{
	frames->count = 0;
	for (; stack; stack = catalog_stack(catalog, stack)->callers)
		vector_push(frames, catalog_stack(catalog, stack)->frame);
}

static bool stack_is(const struct catalog *catalog, stack_id id, struct stack stack)
{
	return memcmp(catalog_stack(catalog, id), &stack, sizeof stack) == 0;
}

static stack_id add_stack(struct catalog *catalog, struct stack stack)
{
	if (catalog->stacks.count == UINT32_MAX)
		memory_exhausted();
	vector_push(&catalog->stacks, stack);
	return (stack_id)catalog->stacks.count - 1;
}

/* New stacks come in runs, each on top of the last, which a large index would make slow to find. */
stack_id catalog_push_frame(struct catalog *catalog, stack_id callers, frame_id frame)
{
	const struct stack stack = { callers, frame };
	stack_id id = callers + 1;

	if (id == catalog->stacks.count)
		return add_stack(catalog, stack);
	if (stack_is(catalog, id, stack))
		return id;

	struct id_probe probe = id_probe_start(hash_u64((uint64_t)callers << 32 | frame));

	while (id_index_next(&catalog->stack_index, &probe, &id))
		if (stack_is(catalog, id, stack))
			return id;
	id = add_stack(catalog, stack);
	id_index_add(&catalog->stack_index, probe, id);
	return id;
}

stack_id catalog_push_frames(struct catalog *catalog, stack_id callers, const frame_id *frames,
			     size_t count)
{
	while (count)
		callers = catalog_push_frame(catalog, callers, frames[--count]);
	return callers;
}

frame_id catalog_named_frame(struct catalog *catalog, const char *text)
{
	const string_id name = catalog_intern_text(catalog, text);
	const struct frame frame = {
		.image = catalog_intern_image(catalog,
					      &(struct image){ .kind = IMAGE_NAMED, .path = name }),
		.place = catalog_intern_place(catalog, &(struct place){ .function = name }),
	};

	return catalog_intern_frame(catalog, &frame);
}

stack_id catalog_named_stack(struct catalog *catalog, const char *text)
{
	return catalog_push_frame(catalog, 0, catalog_named_frame(catalog, text));
}

bool catalog_has_fixed_period(const struct catalog *catalog)
{
	for (counter_id id = 0; id < catalog->counters.count; id++) {
		const struct counter *counter = catalog_counter(catalog, id);

		if (counter_traits(counter)->is_periodic && counter->period && !counter->frequency)
			return true;
	}
	return false;
}

frame_id catalog_intern_source_frame(struct catalog *catalog, place_id place,
				     const struct place *home)
{
	const struct image source = { .kind = IMAGE_SOURCE, .path = home->file };
	const struct frame frame = { .offset = home->line,
				     .image = catalog_intern_image(catalog, &source),
				     .place = place };

	return catalog_intern_frame(catalog, &frame);
}
