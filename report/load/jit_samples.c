#include "report/load/jit_samples.h"

#include "base/map.h"
#include "base/sorted.h"
#include "base/text.h"
#include "libsample/facts.h"
#include "libsample/reader.h"
#include "libsample/symbol_times.h"
#include "libsample/writer.h"
#include "report/profile/not_sampled.h"

/* A frame or stack with its names, as they are from one time until another. */
struct named_span {
	uint32_t id;
	uint64_t from;
	uint64_t until;
};

struct jit_frame {
	uint64_t address;
	frame_id id;
	symbol_index_list symbols;
	symbol_index_list lines;
	struct named_span named;
};

struct jit_samples {
	struct source source;
	struct image_store *images;
	struct catalog *catalog;
	bool keeps_order;
	bool is_released;

	VECTOR(bool) has_jit; /* by stack */
	string_id host;
	string_id written_host;
	struct writer *writer; /* NULL until a sample waits */
	struct chunk chunk;
	struct buffer bytes;

	struct input *input;
	struct source *reader;
	VECTOR(struct jit_frame) frames; /* by address */
	struct map frames_by_id;
	VECTOR(struct named_span) stacks;
	VECTOR(stack_id) pending;
};

static bool lacks_jit_name(const struct catalog *catalog, frame_id id)
{
	const struct frame *frame = catalog_frame(catalog, id);

	return !frame->place && catalog_image(catalog, frame->image)->kind == IMAGE_JIT;
}

static bool has_jit_frame(struct jit_samples *samples, stack_id id)
{
	while (samples->has_jit.count <= id) {
		const stack_id next = (stack_id)samples->has_jit.count;
		const struct stack *stack = catalog_stack(samples->catalog, next);

		vector_push(&samples->has_jit,
			    next && (samples->has_jit.items[stack->callers] ||
				     lacks_jit_name(samples->catalog, stack->frame)));
	}
	return samples->has_jit.items[id];
}

static void take_chunk(struct jit_samples *samples, bool is_last)
{
	/* The catalog has them already. */
	writer_skip_symbols(samples->writer);
	if (writer_take_chunk(samples->writer, is_last, &samples->chunk))
		chunk_pack(&samples->chunk, &samples->bytes);
}

static bool must_wait(struct jit_samples *samples, const struct event *event)
{
	if (samples->keeps_order && samples->writer)
		return event->kind == EVENT_SAMPLE || event->kind == EVENT_FACT ||
		       event->kind == EVENT_LOSS || event->kind == EVENT_HEAP ||
		       event->kind == EVENT_PROCESS;
	return event->kind == EVENT_SAMPLE && has_jit_frame(samples, event->sample.stack);
}

bool jit_samples_hold(struct jit_samples *samples, const struct event *event)
{
	if (event->kind == EVENT_FACT && text_equal(event->fact.key, FACT_HOST))
		samples->host = catalog_intern_text(samples->catalog, event->fact.text);
	if (samples->is_released || !must_wait(samples, event))
		return false;
	if (!samples->writer) {
		samples->writer = writer_new(samples->catalog);
		chunk_append_file_header(&samples->bytes);
	}
	struct event held = *event;

	if (samples->written_host != samples->host) {
		held.kind = EVENT_FACT;
		held.fact = (struct fact){ .key = FACT_HOST,
					   .text = catalog_text(samples->catalog, samples->host) };
		writer_add(samples->writer, &held);
		samples->written_host = samples->host;
		held = *event;
	}
	if (held.kind == EVENT_SAMPLE)
		held.sample.user = NULL;
	/* The file format gives such time no stack. */
	if (event_is_not_sampled(&held))
		held.sample.stack = 0;
	writer_skip_symbols(samples->writer);
	writer_add(samples->writer, &held);
	if (writer_is_full(samples->writer))
		take_chunk(samples, false);
	return true;
}

static void gather_symbols(struct jit_samples *samples)
{
	const struct catalog *catalog = samples->catalog;

	for (frame_id id = 0; id < key_set_count(&catalog->frames); id++)
		if (lacks_jit_name(catalog, id))
			vector_push(&samples->frames,
				    (struct jit_frame){ .address = frame_code_offset(
								catalog_frame(catalog, id)),
							.id = id });
	sorted_sort(&samples->frames);
	vector_for_each(frame, &samples->frames)
		map_set_pointer(&samples->frames_by_id, frame->id, frame);
	for (uint32_t index = 0; index < key_set_count(&catalog->symbols); index++) {
		const struct stored_symbol *symbol = catalog_symbol(catalog, index);

		for (size_t i = sorted_count_below(&samples->frames, symbol->offset);
		     i < samples->frames.count &&
		     samples->frames.items[i].address - symbol->offset < symbol->size;
		     i++) {
			struct jit_frame *frame = &samples->frames.items[i];

			if (catalog_frame(catalog, frame->id)->image == symbol->image)
				vector_push(symbol->line ? &frame->lines : &frame->symbols, index);
		}
	}
}

static bool holds_at(const struct named_span *span, uint64_t time)
{
	return span->from <= time && time < span->until;
}

static struct place place_in(const struct catalog *catalog, const struct jit_frame *frame,
			     const struct stored_symbol *symbol)
{
	struct place place = { .function = symbol->name, .function_offset = symbol->offset };

	vector_for_each(index, &frame->lines) {
		const struct stored_symbol *part = catalog_symbol(catalog, *index);

		if (part->name == symbol->name && part->earliest == symbol->earliest &&
		    part->latest == symbol->latest) {
			place.file = part->file;
			place.line = part->line;
		}
	}
	return place;
}

static struct named_span name_frame(struct jit_samples *samples, frame_id id, uint64_t time)
{
	struct catalog *catalog = samples->catalog;
	struct jit_frame *known = map_get_pointer(&samples->frames_by_id, id);

	if (!known)
		return (struct named_span){ .id = id, .until = UINT64_MAX };
	if (holds_at(&known->named, time))
		return known->named;

	const struct timed_symbol timed = symbol_at_time(catalog, &known->symbols, time);
	struct frame frame = *catalog_frame(catalog, id);

	if (timed.symbol) {
		const struct place place = place_in(catalog, known, timed.symbol);

		frame.place = catalog_intern_place(catalog, &place);
	}
	known->named = (struct named_span){ .id = catalog_intern_frame(catalog, &frame),
					    .from = timed.from,
					    .until = timed.until };
	return known->named;
}

static stack_id name_stack(struct jit_samples *samples, stack_id id, uint64_t time)
{
	struct catalog *catalog = samples->catalog;

	vector_extend_to(&samples->stacks, (size_t)id + 1);
	for (; has_jit_frame(samples, id) && !holds_at(&samples->stacks.items[id], time);
	     id = catalog_stack(catalog, id)->callers)
		vector_push(&samples->pending, id);

	struct named_span named = has_jit_frame(samples, id)
					  ? samples->stacks.items[id]
					  : (struct named_span){ .id = id, .until = UINT64_MAX };

	while (samples->pending.count) {
		id = samples->pending.items[--samples->pending.count];

		const struct named_span frame =
			name_frame(samples, catalog_stack(catalog, id)->frame, time);

		named = (struct named_span){ .id = catalog_push_frame(catalog, named.id, frame.id),
					     .from = MAX(named.from, frame.from),
					     .until = MIN(named.until, frame.until) };
		samples->stacks.items[id] = named;
	}
	return named.id;
}

static enum pull next(struct source *source, struct event *event, struct error *error)
{
	struct jit_samples *samples = (struct jit_samples *)source;

	if (!samples->writer)
		return PULL_END;
	if (!samples->reader) {
		take_chunk(samples, true);
		image_store_read_jit_files(samples->images);
		gather_symbols(samples);
		samples->input =
			input_over(samples->bytes.bytes, samples->bytes.size, "JIT samples");
		samples->reader = reader_new(samples->input, samples->catalog, error);
	}
	const enum pull pull =
		samples->reader ? source_next(samples->reader, event, error) : PULL_FAILED;

	if (pull == PULL_EVENT && event->kind == EVENT_WARNING) {
		error_set(error, "%s", event->warning);
		return PULL_FAILED;
	}
	if (pull == PULL_EVENT && event_is_not_sampled(event))
		event->sample.stack = not_sampled_stack(samples->catalog);
	else if (pull == PULL_EVENT && event->kind == EVENT_SAMPLE)
		event->sample.stack = name_stack(samples, event->sample.stack, event->time);
	return pull;
}

struct jit_samples *jit_samples_new(struct image_store *images, bool keeps_order)
{
	struct jit_samples *samples = xmalloc(sizeof *samples);

	*samples = (struct jit_samples){ .source.next = next,
					 .images = images,
					 .catalog = image_store_catalog(images),
					 .keeps_order = keeps_order };
	return samples;
}

struct source *jit_samples_release(struct jit_samples *samples)
{
	samples->is_released = true;
	return &samples->source;
}

void jit_samples_free(struct jit_samples *samples)
{
	if (!samples)
		return;
	source_free(samples->reader);
	input_free(samples->input);
	writer_free(samples->writer);
	chunk_fini(&samples->chunk);
	buffer_fini(&samples->bytes);
	vector_for_each(frame, &samples->frames) {
		vector_fini(&frame->symbols);
		vector_fini(&frame->lines);
	}
	vector_fini(&samples->frames);
	map_fini(&samples->frames_by_id);
	vector_fini(&samples->has_jit);
	vector_fini(&samples->stacks);
	vector_fini(&samples->pending);
	free(samples);
}
