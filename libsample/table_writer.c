#include "libsample/table_writer.h"

enum {
	TASKS_BEFORE_RESET = 16 * 1024
};

void record_append(struct buffer *records, enum record_kind kind, const void *body, size_t size)
{
	buffer_append_varint(records, kind);
	buffer_append_varint(records, size);
	buffer_append(records, body, size);
}

void record_append_numbers(struct buffer *records, enum record_kind kind, const uint64_t *numbers,
			   size_t count)
{
	CLEANUP(buffer_fini) struct buffer body = { 0 };

	for (size_t i = 0; i < count; i++)
		buffer_append_varint(&body, numbers[i]);
	record_append(records, kind, body.bytes, body.size);
}

void table_writer_init(struct table_writer *tables, const struct catalog *catalog,
		       struct buffer *records)
{
	*tables = (struct table_writer){ .catalog = catalog, .records = records };
}

void table_writer_fini(struct table_writer *tables)
{
	struct numbering *all[] = { &tables->strings, &tables->counters, &tables->images,
				    &tables->places,  &tables->frames,	 &tables->stacks };

	for (size_t i = 0; i < ARRAY_COUNT(all); i++)
		vector_fini(&all[i]->numbers);
	format_context_fini(&tables->context);
	key_set_fini(&tables->tasks);
	vector_fini(&tables->pending);
	buffer_fini(&tables->body);
}

bool table_writer_needs_reset(const struct table_writer *tables)
{
	const uint32_t room = TABLE_SIZE_LIMIT - TABLE_SIZE_LIMIT / 4;
	const uint32_t definitions = tables->strings.newest + tables->images.newest +
				     tables->places.newest + tables->frames.newest;

	return tables->stacks.newest > room || definitions > DEFINITION_LIMIT / 2 ||
	       key_set_count(&tables->tasks) > TASKS_BEFORE_RESET;
}

static bool is_defined(const struct numbering *numbering, uint32_t id)
{
	return !id || (id < numbering->numbers.count && numbering->numbers.items[id]);
}

static uint32_t number_of(const struct numbering *numbering, uint32_t id)
{
	return id ? numbering->numbers.items[id] : 0;
}

static uint32_t define(struct numbering *numbering, uint32_t id)
{
	vector_extend_to(&numbering->numbers, (size_t)id + 1);
	return numbering->numbers.items[id] = ++numbering->newest;
}

uint32_t table_writer_string(struct table_writer *tables, string_id id)
{
	if (is_defined(&tables->strings, id))
		return number_of(&tables->strings, id);

	const size_t length = string_set_length(&tables->catalog->strings, id);

	record_append(tables->records, RECORD_STRING, catalog_text(tables->catalog, id),
		      MIN(length, STRING_SIZE_LIMIT));
	return define(&tables->strings, id);
}

uint32_t table_writer_task(struct table_writer *tables, const struct task *task)
{
	const uint32_t known = key_set_count(&tables->tasks);
	const uint32_t id = key_set_intern(&tables->tasks, task, sizeof *task);

	if (id == known)
		RECORD_APPEND_NUMBERS(tables->records, RECORD_TASK, task->pid, task->tid,
				      table_writer_string(tables, task->comm),
				      table_writer_string(tables, task->cgroup),
				      table_writer_string(tables, task->user));
	return id + 1;
}

uint32_t table_writer_counter(struct table_writer *tables, counter_id id)
{
	if (is_defined(&tables->counters, id))
		return number_of(&tables->counters, id);

	const struct counter *counter = catalog_counter(tables->catalog, id);

	RECORD_APPEND_NUMBERS(tables->records, RECORD_COUNTER,
			      table_writer_string(tables, counter->name), counter->kind,
			      counter->period, counter->frequency, counter->flags,
			      counter->call_graph, table_writer_string(tables, counter->format));
	return define(&tables->counters, id);
}

static void append_fingerprint(struct table_writer *tables, image_id id)
{
	const struct fingerprint fingerprint = catalog_fingerprint(tables->catalog, id);

	if (fingerprint.code)
		RECORD_APPEND_NUMBERS(tables->records, RECORD_FINGERPRINT,
				      number_of(&tables->images, id), fingerprint.code,
				      fingerprint.symbols, fingerprint.lines);
}

uint32_t table_writer_image(struct table_writer *tables, image_id id)
{
	if (is_defined(&tables->images, id))
		return number_of(&tables->images, id);

	const struct image *image = catalog_image(tables->catalog, id);

	RECORD_APPEND_NUMBERS(tables->records, RECORD_IMAGE, image->kind, image->arch,
			      table_writer_string(tables, image->path),
			      table_writer_string(tables, image->build_id), image->size,
			      image->stamp, table_writer_string(tables, image->content),
			      image->pid);
	define(&tables->images, id);
	append_fingerprint(tables, id);
	return number_of(&tables->images, id);
}

void table_writer_fingerprint(struct table_writer *tables, image_id id)
{
	if (is_defined(&tables->images, id))
		append_fingerprint(tables, id);
	else
		table_writer_image(tables, id);
}

static void define_places(struct table_writer *tables, place_id innermost)
{
	CLEANUP(vector_fini) number_list undefined = { 0 };

	for (place_id id = innermost; !is_defined(&tables->places, id);
	     id = catalog_place(tables->catalog, id)->inlined_into)
		vector_push(&undefined, id);
	while (undefined.count) {
		const place_id id = undefined.items[--undefined.count];
		const struct place *place = catalog_place(tables->catalog, id);

		RECORD_APPEND_NUMBERS(
			tables->records, RECORD_PLACE, table_writer_string(tables, place->function),
			table_writer_string(tables, place->file), place->line,
			number_of(&tables->places, place->inlined_into), place->function_offset,
			table_writer_string(tables, place->unit), place->has_namesakes);
		define(&tables->places, id);
	}
}

static void append_frame(struct table_writer *tables, frame_id id)
{
	struct buffer *body = &tables->body;

	if (is_defined(&tables->frames, id)) {
		buffer_append_varint(body, number_of(&tables->frames, id) + 1);
		return;
	}

	const struct frame *frame = catalog_frame(tables->catalog, id);
	const uint32_t image = table_writer_image(tables, frame->image);

	define_places(tables, frame->place);
	vector_extend_to(&tables->context.image_offsets, (size_t)image + 1);
	buffer_append_varint(body, 0);
	buffer_append_varint(body, image);
	buffer_append_varint(body, frame->method | (frame->place ? FRAME_HAS_PLACE : 0) |
					   frame->flags << FRAME_FLAGS_SHIFT);
	buffer_append_delta(body, frame->offset, tables->context.image_offsets.items[image]);
	tables->context.image_offsets.items[image] = frame->offset;
	if (frame->place)
		buffer_append_varint(body, number_of(&tables->places, frame->place));
	define(&tables->frames, id);
}

uint32_t table_writer_stack(struct table_writer *tables, stack_id id)
{
	stack_id known = id;

	for (; !is_defined(&tables->stacks, known);
	     known = catalog_stack(tables->catalog, known)->callers)
		vector_push(&tables->pending, known);
	if (known == id)
		return number_of(&tables->stacks, id);

	buffer_clear(&tables->body);
	buffer_append_varint(&tables->body,
			     tables->stacks.newest - number_of(&tables->stacks, known));
	while (tables->pending.count) {
		const stack_id next = tables->pending.items[--tables->pending.count];

		append_frame(tables, catalog_stack(tables->catalog, next)->frame);
		define(&tables->stacks, next);
	}
	record_append(tables->records, RECORD_STACK, tables->body.bytes, tables->body.size);
	return tables->stacks.newest;
}
