#include "libsample/table_reader.h"

enum {
	BUILD_ID_LENGTH_LIMIT = 128
};

void table_reader_init(struct table_reader *tables, struct catalog *catalog,
		       struct unknown_kinds *unknown)
{
	*tables = (struct table_reader){ .catalog = catalog, .same_stacks = 1, .unknown = unknown };

	id_table *all[] = { &tables->strings, &tables->counters, &tables->images,
			    &tables->places,  &tables->frames,	 &tables->stacks };

	/* Number 0 of every table means "none". */
	for (size_t i = 0; i < ARRAY_COUNT(all); i++)
		vector_push(all[i], 0);
	vector_push(&tables->tasks, (struct task){ 0 });
	vector_push(&tables->stack_depths, 0);
	vector_push(&tables->place_depths, 0);
	vector_push(&tables->context.task_cpus, 0);
	vector_push(&tables->context.counter_periods, 0);
	vector_push(&tables->context.image_offsets, 0);
}

void table_reader_fini(struct table_reader *tables)
{
	void *all[] = { &tables->strings, &tables->counters,	 &tables->images,
			&tables->places,  &tables->frames,	 &tables->stacks,
			&tables->tasks,	  &tables->stack_depths, &tables->place_depths };

	for (size_t i = 0; i < ARRAY_COUNT(all); i++)
		vector_fini(all[i]);
	format_context_fini(&tables->context);
}

/* Whether the definition read so far is sound, and `amount` is within its limit. */
static bool admit(struct table_reader *tables, struct cursor *in, size_t amount, size_t limit,
		  const char *limit_name)
{
	if (!in->failed && amount > limit) {
		tables->limit_passed = limit_name;
		cursor_fail(in);
	}
	return !in->failed;
}

static bool admit_entry(struct table_reader *tables, struct cursor *in, size_t table_size)
{
	return admit(tables, in, table_size + 1, TABLE_SIZE_LIMIT, "the size of a table");
}

static bool admit_definition(struct table_reader *tables, struct cursor *in, size_t table_size)
{
	const size_t uses = (size_t)MIN(tables->use_count, TABLE_SIZE_LIMIT);

	return admit(tables, in, ++tables->definition_count,
		     DEFINITION_LIMIT + uses * DEFINITIONS_PER_USE,
		     "the size of a table that few samples use") &&
	       admit_entry(tables, in, table_size);
}

static string_id read_name(struct table_reader *tables, struct cursor *in)
{
	return read_id(in, &tables->strings);
}

static void define_string(struct table_reader *tables, struct cursor *in)
{
	if (admit(tables, in, cursor_left(in), STRING_SIZE_LIMIT, "the length of a name") &&
	    admit_definition(tables, in, tables->strings.count))
		vector_push(&tables->strings, string_set_intern_bytes(&tables->catalog->strings,
								      in->at, cursor_left(in)));
}

static void define_task(struct table_reader *tables, struct cursor *in)
{
	struct task task;

	task.pid = read_u32(in);
	task.tid = read_u32(in);
	task.comm = read_name(tables, in);
	task.cgroup = read_name(tables, in);
	task.user = cursor_left(in) ? read_name(tables, in) : 0;
	if (!admit_definition(tables, in, tables->tasks.count))
		return;
	vector_push(&tables->tasks, task);
	vector_push(&tables->context.task_cpus, 0);
}

static void define_counter(struct table_reader *tables, struct cursor *in)
{
	struct counter counter;

	counter.name = read_name(tables, in);
	counter.kind = read_u32(in);
	counter.period = cursor_varint(in);
	counter.frequency = read_u32(in);
	counter.flags = read_u32(in);

	const bool is_known =
		table_reader_knows(tables, UNKNOWN_EVENT, counter.kind, COUNTER_KIND_COUNT);

	counter.call_graph = is_known ? read_below(in, CALL_GRAPH_COUNT) : read_u32(in);
	counter.format = read_name(tables, in);
	if (!admit_definition(tables, in, tables->counters.count))
		return;
	vector_push(&tables->counters,
		    is_known ? catalog_intern_counter(tables->catalog, &counter) : COUNTER_SKIPPED);
	vector_push(&tables->context.counter_periods, 0);
}

/* Build-IDs become parts of paths and URLs, so nothing else may pass for one. */
static string_id read_build_id(struct table_reader *tables, struct cursor *in)
{
	const string_id id = read_name(tables, in);
	const size_t length = string_set_length(&tables->catalog->strings, id);

	if (length > BUILD_ID_LENGTH_LIMIT ||
	    strspn(catalog_text(tables->catalog, id), "0123456789abcdef") != length)
		cursor_fail(in);
	return id;
}

static void define_image(struct table_reader *tables, struct cursor *in)
{
	struct image image;

	image.kind = read_u32(in);
	image.arch = read_u32(in);
	image.path = read_name(tables, in);
	image.build_id = read_build_id(tables, in);
	image.size = cursor_varint(in);
	image.stamp = cursor_varint(in);
	image.content = read_name(tables, in);
	image.pid = read_u32(in);
	if (!admit_definition(tables, in, tables->images.count))
		return;
	if (!table_reader_knows(tables, UNKNOWN_ARCH, image.arch, ARCH_COUNT))
		image.arch = ARCH_UNKNOWN;
	/* What its offsets count from is unknown, so no file may be searched for their names. */
	if (!table_reader_knows(tables, UNKNOWN_IMAGE, image.kind, IMAGE_KIND_COUNT)) {
		image.kind = IMAGE_NAMED;
		image.build_id = image.content = 0;
	}
	vector_push(&tables->images, catalog_intern_image(tables->catalog, &image));
	vector_push(&tables->context.image_offsets, 0);
}

static void define_place(struct table_reader *tables, struct cursor *in)
{
	struct place place = { 0 };

	place.function = read_name(tables, in);
	place.file = read_name(tables, in);
	place.line = read_u32(in);

	const uint32_t outer = read_below(in, tables->places.count);
	const size_t depth = tables->place_depths.items[outer] + 1u;

	place.inlined_into = tables->places.items[outer];
	place.function_offset = cursor_varint(in);
	if (cursor_left(in)) {
		place.unit = read_name(tables, in);
		place.has_namesakes = cursor_varint(in) != 0;
	}
	if (!admit(tables, in, depth, INLINE_DEPTH_LIMIT, "the depth of inlining") ||
	    !admit_definition(tables, in, tables->places.count))
		return;
	vector_push(&tables->places, catalog_intern_place(tables->catalog, &place));
	vector_push(&tables->place_depths, (uint16_t)depth);
}

static void define_fingerprint(struct table_reader *tables, struct cursor *in)
{
	const image_id image = read_id(in, &tables->images);
	struct fingerprint fingerprint;

	fingerprint.code = cursor_varint(in);
	fingerprint.symbols = cursor_varint(in);
	fingerprint.lines = cursor_varint(in);
	if (!in->failed)
		catalog_add_fingerprint(tables->catalog, image, fingerprint);
}

static void define_symbol(struct table_reader *tables, struct cursor *in)
{
	struct stored_symbol symbol = { 0 };

	symbol.image = read_id(in, &tables->images);
	symbol.name = read_name(tables, in);
	symbol.offset = cursor_varint(in);
	symbol.size = cursor_varint(in);
	if (cursor_left(in)) {
		symbol.earliest = cursor_varint(in);
		symbol.latest = symbol.earliest + cursor_varint(in);
	}
	if (cursor_left(in)) {
		symbol.file = read_name(tables, in);
		symbol.line = read_u32(in);
	}
	tables->use_count++;
	if (!in->failed)
		catalog_add_symbol(tables->catalog, &symbol);
}

static frame_id read_frame(struct table_reader *tables, struct cursor *in)
{
	const uint32_t number_plus_one = read_below(in, tables->frames.count + 1);

	if (number_plus_one)
		return tables->frames.items[number_plus_one - 1];

	const uint32_t image = read_below(in, tables->images.count), form = read_u32(in);
	uint64_t *offset = &tables->context.image_offsets.items[image];
	struct frame frame = { .offset = *offset = cursor_delta(in, *offset),
			       .image = tables->images.items[image],
			       .method = form & FRAME_METHOD_MASK,
			       .flags = form >> FRAME_FLAGS_SHIFT };

	if (form & FRAME_HAS_PLACE)
		frame.place = read_id(in, &tables->places);
	if (frame.method >= FRAME_METHOD_COUNT)
		cursor_fail(in);
	if (!admit_definition(tables, in, tables->frames.count))
		return 0;
	vector_push(&tables->frames, catalog_intern_frame(tables->catalog, &frame));
	return vector_last(&tables->frames);
}

static void define_stacks(struct table_reader *tables, struct cursor *in)
{
	const size_t callers = tables->stacks.count - 1 - read_below(in, tables->stacks.count);
	stack_id stack = tables->stacks.items[callers];
	size_t depth = tables->stack_depths.items[callers];

	while (cursor_left(in)) {
		const frame_id frame = read_frame(tables, in);

		if (!admit(tables, in, ++depth, STACK_DEPTH_LIMIT, "the depth of a stack") ||
		    !admit_entry(tables, in, tables->stacks.count))
			return;
		stack = catalog_push_frame(tables->catalog, stack, frame);
		tables->same_stacks +=
			stack == tables->stacks.count && stack == tables->same_stacks;
		vector_push(&tables->stacks, stack);
		vector_push(&tables->stack_depths, (uint16_t)depth);
	}
}

static void reset(struct table_reader *tables, struct cursor *in __attribute__((unused)))
{
	table_reader_fini(tables);
	table_reader_init(tables, tables->catalog, tables->unknown);
}

void table_reader_define(struct table_reader *tables, uint64_t kind, struct cursor *body)
{
	static void (*const definers[])(struct table_reader *, struct cursor *) = {
		[RECORD_STACK] = define_stacks,
		[RECORD_STRING] = define_string,
		[RECORD_TASK] = define_task,
		[RECORD_COUNTER] = define_counter,
		[RECORD_IMAGE] = define_image,
		[RECORD_PLACE] = define_place,
		[RECORD_SYMBOL] = define_symbol,
		[RECORD_RESET] = reset,
		[RECORD_FINGERPRINT] = define_fingerprint,
	};

	if (kind < ARRAY_COUNT(definers) && definers[kind])
		definers[kind](tables, body);
}
