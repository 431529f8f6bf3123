/* perf.data, and with it the decoder of perf records. */
#include "import/perf/data.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static uint64_t hash_chain(struct chain chain)
{
	return hash_bytes(chain.addresses, chain.count * sizeof *chain.addresses);
}

/* Touches all that the event points to, so that a bad pointer or length shows. */
static uint64_t visit(const struct catalog *catalog, const struct event *event)
{
	const struct sample *sample = &event->sample;

	if (event->kind == EVENT_MAP)
		return strlen(event->mapping.path);
	if (event->kind != EVENT_SAMPLE)
		return 0;
	return catalog_counter(catalog, sample->counter)->name + hash_chain(sample->kernel_chain) +
	       hash_chain(sample->user_chain) + hash_bytes(sample->payload, sample->payload_size) +
	       (sample->user ? hash_bytes(sample->user->dump, sample->user->dump_size) : 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(input_freep) struct input *input = input_over(data, size, "fuzzed");
	CLEANUP(catalog_fini) struct catalog catalog;
	volatile uint64_t sum = 0;
	struct error error;
	struct event event;

	catalog_init(&catalog);

	CLEANUP(source_freep) struct source *source = perf_data_open(input, &catalog, &error);

	for (uint64_t time = 0; source && source_next(source, &event, &error) == PULL_EVENT;
	     time = event.time) {
		if (event.time < time)
			abort();
		sum += visit(&catalog, &event);
	}
	(void)sum;
	return 0;
}
