/* The line reader, and the readers of perf script text and folded stacks, each on any input. */
#include "import/text/folded.h"
#include "import/text/script.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_with(struct source *(*open)(struct lines *, struct catalog *), const uint8_t *data,
		      size_t size)
{
	CLEANUP(input_freep) struct input *input = input_over(data, size, "fuzzed");
	CLEANUP(lines_freep) struct lines *lines = lines_new(input, &(struct error){ 0 });
	CLEANUP(catalog_fini) struct catalog catalog;
	struct error error;
	struct event event;

	catalog_init(&catalog);
	if (!lines)
		return;

	CLEANUP(source_freep) struct source *source = open(lines, &catalog);

	while (source_next(source, &event, &error) == PULL_EVENT)
		if (event.kind == EVENT_SAMPLE && event.sample.stack >= catalog.stacks.count)
			abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	read_with(script_open, data, size);
	read_with(folded_open, data, size);
	return 0;
}
