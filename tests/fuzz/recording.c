/* The recording's reader: the input as a file, and as the records of one sound chunk. */
#include "libsample/chunk.h"
#include "libsample/format.h"
#include "libsample/reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Touches all that the event points to, so that a bad id or length shows. */
static void visit_sample(const struct catalog *catalog, const struct sample *sample)
{
	CLEANUP(vector_fini) frame_list frames = { 0 };
	volatile uint64_t sum = hash_bytes(sample->payload, sample->payload_size);

	catalog_unpack_stack(catalog, sample->stack, &frames);
	if (frames.count > STACK_DEPTH_LIMIT || sample->stitched_frames > frames.count)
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

	while (source && source_next(source, &event, &error) == PULL_EVENT)
		if (event.kind == EVENT_SAMPLE)
			visit_sample(&catalog, &event.sample);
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
