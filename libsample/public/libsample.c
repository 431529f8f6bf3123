#pragma GCC visibility push(default)
#include "libsample/public/libsample.h"
#pragma GCC visibility pop

#include "base/map.h"
#include "base/text.h"
#include "libsample/chunk.h"
#include "libsample/reader.h"

#include <inttypes.h>

struct known_fact {
	string_id key;
	string_id text;
};

struct cg_recording {
	struct catalog catalog;
	struct input *input;
	struct source *source;
	struct cg_sample sample;
	VECTOR(struct cg_frame) frames;
	VECTOR(struct known_fact) facts;
	struct map names; /* by frame: its stored symbol's name plus 1 */
	uint64_t lost;
	char *error;
	char *warning;
};

static void fail(struct cg_recording *recording, const struct error *error)
{
	recording->error =
		xasprintf("%s%s%s", error->cause, error->remedy[0] ? "; " : "", error->remedy);
}

struct cg_recording *cg_recording_open(const char *path)
{
	struct cg_recording *recording = xcalloc(1, sizeof *recording);
	struct error error;

	catalog_init(&recording->catalog);
	recording->input = input_open(path, &error);
	if (recording->input &&
	    chunk_is_file_header(input_peek(recording->input, FILE_HEADER_SIZE)))
		recording->source = reader_new(recording->input, &recording->catalog, &error);
	else if (recording->input)
		error_set(&error, "%s is not a cgprof recording; convert it with cgreport --pack",
			  path);
	if (!recording->source)
		fail(recording, &error);
	return recording;
}

void cg_recording_close(struct cg_recording *recording)
{
	if (!recording)
		return;
	source_free(recording->source);
	input_free(recording->input);
	catalog_fini(&recording->catalog);
	vector_fini(&recording->frames);
	vector_fini(&recording->facts);
	map_fini(&recording->names);
	free(recording->error);
	free(recording->warning);
	free(recording);
}

static string_id find_stored_name(const struct catalog *catalog, const struct frame *frame)
{
	const uint64_t offset = frame->offset - (frame->flags & FRAME_IS_RETURN ? 1 : 0);

	for (uint32_t index = key_set_count(&catalog->symbols); index--;) {
		const struct stored_symbol *symbol = catalog_symbol(catalog, index);

		if (symbol->image == frame->image && offset - symbol->offset < symbol->size)
			return symbol->name;
	}
	return 0;
}

static string_id stored_name(struct cg_recording *recording, frame_id id)
{
	const struct catalog *catalog = &recording->catalog;

	if (!map_get(&recording->names, id))
		map_set(&recording->names, id,
			find_stored_name(catalog, catalog_frame(catalog, id)) + UINT64_C(1));
	return (string_id)(map_get(&recording->names, id) - 1);
}

static void add_frames(struct cg_recording *recording, frame_id id)
{
	const struct catalog *catalog = &recording->catalog;
	const struct frame *frame = catalog_frame(catalog, id);
	const struct image *image = catalog_image(catalog, frame->image);
	place_id next = frame->place;

	do {
		const struct place *place = catalog_place(catalog, next);
		const string_id name = next ? place->function : stored_name(recording, id);

		next = place->inlined_into;
		vector_push(&recording->frames,
			    (struct cg_frame){ .image = catalog_text(catalog, image->path),
					       .build_id = catalog_text(catalog, image->build_id),
					       .offset = frame->offset,
					       .function = catalog_text(catalog, name),
					       .file = catalog_text(catalog, place->file),
					       .line = place->line,
					       .is_return = frame->flags & FRAME_IS_RETURN,
					       .is_inlined = next != 0,
					       .in_kernel = frame->flags & FRAME_IN_KERNEL });
	} while (next);
}

static const struct cg_sample *take_sample(struct cg_recording *recording,
					   const struct event *event)
{
	const struct catalog *catalog = &recording->catalog;
	const struct sample *sample = &event->sample;

	for (stack_id id = sample->stack; id; id = catalog_stack(catalog, id)->callers)
		add_frames(recording, catalog_stack(catalog, id)->frame);
	recording->sample = (struct cg_sample){
		.event = catalog_text(catalog, catalog_counter(catalog, sample->counter)->name),
		.command = catalog_text(catalog, event->task.comm),
		.time_ns = event->time,
		.count = sample->count,
		.period = sample->period,
		.calls = sample->calls,
		.pid = event->task.pid,
		.tid = event->task.tid,
		.cpu = (int32_t)event->cpu,
		.frame_count = (uint32_t)recording->frames.count,
		.whole = sample->end == STACK_ROOT,
	};
	return &recording->sample;
}

static void take_fact(struct cg_recording *recording, const struct fact *fact)
{
	AUTO_FREE char *number = xasprintf("%" PRIu64, fact->number);
	struct known_fact known = { .key = catalog_intern_text(&recording->catalog, fact->key) };

	known.text = catalog_intern_text(&recording->catalog, *fact->text ? fact->text : number);
	vector_push(&recording->facts, known);
}

const struct cg_sample *cg_recording_next(struct cg_recording *recording)
{
	enum pull pull = PULL_END;
	struct event event;
	struct error error;

	recording->frames.count = 0;
	while (!recording->error &&
	       (pull = source_next(recording->source, &event, &error)) == PULL_EVENT) {
		if (event.kind == EVENT_SAMPLE)
			return take_sample(recording, &event);
		if (event.kind == EVENT_FACT)
			take_fact(recording, &event.fact);
		else if (event.kind == EVENT_LOSS)
			recording->lost += event.loss.count;
		else if (event.kind == EVENT_WARNING && !recording->warning)
			recording->warning = xstrdup(event.warning);
	}
	if (pull == PULL_FAILED)
		fail(recording, &error);
	return NULL;
}

const struct cg_frame *cg_recording_frame(const struct cg_recording *recording, size_t index)
{
	return index < recording->frames.count ? &recording->frames.items[index] : NULL;
}

const char *cg_recording_fact(const struct cg_recording *recording, const char *key)
{
	for (size_t i = recording->facts.count; i--;)
		if (text_equal(catalog_text(&recording->catalog, recording->facts.items[i].key),
			       key))
			return catalog_text(&recording->catalog, recording->facts.items[i].text);
	return NULL;
}

uint64_t cg_recording_lost(const struct cg_recording *recording)
{
	return recording->lost;
}

const char *cg_recording_error(const struct cg_recording *recording)
{
	return recording->error;
}

const char *cg_recording_warning(const struct cg_recording *recording)
{
	return recording->warning;
}
