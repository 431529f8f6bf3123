#pragma GCC visibility push(default)
#include "libsample/public/libsample.h"
#pragma GCC visibility pop

#include "base/text.h"
#include "libsample/chunk.h"
#include "libsample/reader.h"
#include "libsample/symbol_times.h"

#include <inttypes.h>
#include <sys/stat.h>

struct known_fact {
	string_id key;
	string_id text;
};

struct frame_name {
	symbol_index_list symbols; /* those that hold the frame */
	uint32_t searched;	   /* how many of the catalog's symbols */
};

struct cg_recording {
	struct catalog catalog;
	struct input *input;
	struct input
		*scout; /* the same file, until it has been read for its names; NULL for a pipe */
	struct source *source;
	struct cg_sample sample;
	frame_list stack;
	VECTOR(struct cg_frame) frames;
	VECTOR(struct known_fact) facts;
	VECTOR(struct frame_name) names; /* by frame */
	uint64_t lost;
	bool includes_not_sampled;
	char *error;
	char *warning;
};

static void fail(struct cg_recording *recording, const struct error *error)
{
	recording->error =
		xasprintf("%s%s%s", error->cause, error->remedy[0] ? "; " : "", error->remedy);
}

static struct input *open_again(const char *path)
{
	struct error ignored;
	struct stat status;

	path = text_equal(path, "-") ? "/dev/stdin" : path;
	return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? input_open(path, &ignored)
								   : NULL;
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
	if (recording->source)
		recording->scout = open_again(path);
	else
		fail(recording, &error);
	return recording;
}

void cg_recording_close(struct cg_recording *recording)
{
	if (!recording)
		return;
	source_free(recording->source);
	input_free(recording->input);
	input_free(recording->scout);
	catalog_fini(&recording->catalog);
	vector_fini(&recording->stack);
	vector_fini(&recording->frames);
	vector_fini(&recording->facts);
	vector_for_each(name, &recording->names)
		vector_fini(&name->symbols);
	vector_fini(&recording->names);
	free(recording->error);
	free(recording->warning);
	free(recording);
}

/* cgrec looks kernel and JIT names up in batches, so they may follow their samples. */
static void read_later_names(struct cg_recording *recording)
{
	CLEANUP(input_freep) struct input *input = recording->scout;
	struct error ignored;
	CLEANUP(source_freep)
	struct source *source = reader_new(input, &recording->catalog, &ignored);
	struct event event;

	recording->scout = NULL;
	while (source && source_next(source, &event, &ignored) == PULL_EVENT)
		;
}

static bool needs_stored_name(const struct catalog *catalog, frame_id id)
{
	const struct frame *frame = catalog_frame(catalog, id);
	const enum image_kind kind = catalog_image(catalog, frame->image)->kind;

	return !frame->place && (kind == IMAGE_KERNEL || kind == IMAGE_MODULE || kind == IMAGE_JIT);
}

static string_id stored_name(struct cg_recording *recording, frame_id id, uint64_t time)
{
	const struct catalog *catalog = &recording->catalog;
	const struct frame *frame = catalog_frame(catalog, id);

	vector_extend_to(&recording->names, (size_t)id + 1);

	struct frame_name *known = &recording->names.items[id];

	while (known->searched < key_set_count(&catalog->symbols)) {
		const struct stored_symbol *symbol = catalog_symbol(catalog, known->searched++);

		if (symbol->image == frame->image &&
		    frame_code_offset(frame) - symbol->offset < symbol->size)
			vector_push(&known->symbols, known->searched - 1);
	}
	if (!known->symbols.count)
		return 0;

	const struct stored_symbol *symbol =
		catalog_image(catalog, frame->image)->kind == IMAGE_JIT
			? symbol_at_time(catalog, &known->symbols, time).symbol
			: catalog_symbol(catalog, vector_last(&known->symbols));

	return symbol ? symbol->name : 0;
}

static void add_frames(struct cg_recording *recording, frame_id id, uint64_t time)
{
	const struct catalog *catalog = &recording->catalog;

	if (recording->scout && needs_stored_name(catalog, id))
		read_later_names(recording);

	const struct frame *frame = catalog_frame(catalog, id);
	const struct image *image = catalog_image(catalog, frame->image);
	place_id next = frame->place;

	do {
		const struct place *place = catalog_place(catalog, next);
		const string_id name = next ? place->function : stored_name(recording, id, time);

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

	/* A version 1 recording may end a stack with frames that it borrowed from another sample.
	 */
	catalog_unpack_stack(catalog, sample->stack, &recording->stack);
	for (size_t i = 0; i + sample->stitched_frames < recording->stack.count; i++)
		add_frames(recording, recording->stack.items[i], event->time);
	if (event_is_not_sampled(event))
		vector_push(&recording->frames, (struct cg_frame){ .image = NOT_SAMPLED_NAME,
								   .build_id = "",
								   .function = NOT_SAMPLED_NAME,
								   .file = "" });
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
		.whole = sample->end == STACK_ROOT && !sample->stitched_frames,
		.cut = stack_end_is_cut(sample->end) || sample->stitched_frames,
		.not_sampled = event_is_not_sampled(event),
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

void cg_recording_include_not_sampled(struct cg_recording *recording)
{
	recording->includes_not_sampled = true;
}

const struct cg_sample *cg_recording_next(struct cg_recording *recording)
{
	enum pull pull = PULL_END;
	struct event event;
	struct error error;

	recording->frames.count = 0;
	while (!recording->error &&
	       (pull = source_next(recording->source, &event, &error)) == PULL_EVENT) {
		if (event.kind == EVENT_SAMPLE && !event_is_bare_wait(&event) &&
		    (recording->includes_not_sampled || !event_is_not_sampled(&event)))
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
