/* The recording's reader and the heap's tracker: the input as a file, and as the records of one
 * sound chunk. */
#include "libsample/chunk.h"
#include "libsample/format.h"
#include "libsample/reader.h"
#include "report/load/heap_tracker.h"
#include "report/profile/heap_history.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Touches all that the event points to, so that a bad id or length shows. */
static void visit_sample(const struct catalog *catalog, const struct sample *sample)
{
	CLEANUP(vector_fini) frame_list frames = { 0 };
	volatile uint64_t sum = hash_bytes(sample->payload, sample->payload_size);

	catalog_unpack_stack(catalog, sample->stack, &frames);
	if (frames.count > STACK_DEPTH_LIMIT || sample->stitched_frames > frames.count ||
	    sample->counter >= catalog->counters.count || sample->wait.flags > WAIT_FLAGS)
		abort();
	vector_for_each(id, &frames)
		sum += catalog_image(catalog, catalog_frame(catalog, *id)->image)->kind;
	if (sample->user && sample->user->dump_size)
		sum += sample->user->dump[sample->user->dump_size - 1];
	(void)sum;
}

static void read_all(const uint8_t *data, size_t size)
{
	CLEANUP(input_freep) struct input *input = input_over(data, size, "fuzzed");
	CLEANUP(catalog_fini) struct catalog catalog;
	struct error error;
	struct event event;

	catalog_init(&catalog);

	CLEANUP(source_freep) struct source *source = reader_new(input, &catalog, &error);

	struct profile profile = { .catalog = &catalog,
				   .heap_history = xcalloc(1, sizeof *profile.heap_history) };
	CLEANUP(heap_tracker_freep) struct heap_tracker *heap = heap_tracker_new(&profile, NULL);

	while (source && source_next(source, &event, &error) == PULL_EVENT) {
		heap_tracker_add(heap, &event, &(range_list){ 0 });
		if (event.kind == EVENT_SAMPLE)
			visit_sample(&catalog, &event.sample);
		else if (event.kind == EVENT_PROCESS &&
			 (event.process.change >= PROCESS_CHANGE_COUNT ||
			  strlen(event.process.command) > STRING_SIZE_LIMIT))
			abort();
	}
	for (struct source *held = heap_tracker_finish(heap);
	     source_next(held, &event, &error) == PULL_EVENT;)
		if (event.kind == EVENT_SAMPLE)
			visit_sample(&catalog, &event.sample);
	heap_history_drop(&profile.heap_history);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(chunk_fini) struct chunk chunk = { .type = CHUNK_LAST_RECORDS };
	CLEANUP(buffer_fini) struct buffer file = { 0 };

	read_all(data, size);
	buffer_append(&chunk.records, data, size);
	chunk_append_file_header(&file);
	chunk_pack(&chunk, &file);
	read_all(file.bytes, file.size);
	return 0;
}
