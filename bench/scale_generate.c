/* Writes a made-up recording for bench/scale: scale_generate SAMPLES STACKS HOST DEPTH >FILE */
#include "libsample/facts.h"
#include "libsample/writer.h"

#include <stdio.h>

enum {
	FUNCTION_COUNT = 5000,
	CALLEES_PER_FUNCTION = 8,
	THREAD_COUNT = 16,
	BUILD_COUNT = 4,
	PERIOD_NS = 1001001,
};

struct made_stack {
	stack_id id;
	uint32_t function;
	uint32_t depth;
};

struct generator {
	struct catalog catalog;
	frame_id frames[FUNCTION_COUNT];
	VECTOR(struct made_stack) stacks;
	uint64_t seed;
};

static uint32_t draw(struct generator *generator, size_t limit)
{
	return (uint32_t)(hash_u64(generator->seed += 0x9e3779b97f4a7c15u) % limit);
}

static void make_frames(struct generator *generator, unsigned long build)
{
	struct catalog *catalog = &generator->catalog;
	const struct image image = { .kind = IMAGE_FILE,
				     .path = catalog_intern_text(catalog, "/opt/server"),
				     .stamp = build + 1 };

	for (uint32_t i = 0; i < FUNCTION_COUNT; i++) {
		AUTO_FREE char *name = xasprintf("function_%u", i);
		const struct place place = { .function = catalog_intern_text(catalog, name) };
		const struct frame frame = { .offset = 64 * (uint64_t)i,
					     .image = catalog_intern_image(catalog, &image),
					     .place = catalog_intern_place(catalog, &place) };

		generator->frames[i] = catalog_intern_frame(catalog, &frame);
	}
}

/* Each stack extends an earlier one, mostly the latest, as calls in a real program do. */
static void make_stacks(struct generator *generator, size_t count, unsigned long depth_limit)
{
	vector_push(
		&generator->stacks,
		(struct made_stack){
			catalog_push_frame(&generator->catalog, 0, generator->frames[0]), 0, 1 });
	while (generator->stacks.count < count) {
		const size_t known = generator->stacks.count;
		const struct made_stack caller =
			generator->stacks.items[draw(generator, depth_limit / 4 + 2)
							? known - 1
							: draw(generator, known)];
		const uint32_t function =
			(uint32_t)(hash_u64(caller.function * CALLEES_PER_FUNCTION +
					    draw(generator, CALLEES_PER_FUNCTION)) %
				   FUNCTION_COUNT);

		if (caller.depth >= depth_limit)
			continue;

		const stack_id id = catalog_push_frame(&generator->catalog, caller.id,
						       generator->frames[function]);

		if (id > vector_last(&generator->stacks).id)
			vector_push(&generator->stacks,
				    (struct made_stack){ id, function, caller.depth + 1 });
	}
}

static void write_chunk(struct writer *writer, bool last, struct buffer *bytes)
{
	CLEANUP(chunk_fini) struct chunk chunk = { 0 };

	if (writer_take_chunk(writer, last, &chunk))
		chunk_pack(&chunk, bytes);
	fwrite(bytes->bytes, 1, bytes->size, stdout);
	buffer_clear(bytes);
}

/* Every stack gets a sample, and the other samples fall on the stacks so far with equal odds. */
static void write_samples(struct generator *generator, size_t count, unsigned long host)
{
	struct catalog *catalog = &generator->catalog;
	CLEANUP(writer_freep) struct writer *writer = writer_new(catalog);
	CLEANUP(buffer_fini) struct buffer bytes = { 0 };
	AUTO_FREE char *host_name = xasprintf("host-%lu", host);
	const struct counter counter = { .name = catalog_intern_text(catalog, "cpu-clock"),
					 .period = PERIOD_NS,
					 .flags = COUNTER_IN_NANOSECONDS,
					 .call_graph = CALL_GRAPH_AUTO };
	struct event event = {
		.kind = EVENT_SAMPLE,
		.task = { .pid = (uint32_t)(1000 + host * THREAD_COUNT),
			  .comm = catalog_intern_text(catalog, "server") },
		.sample = { .counter = catalog_intern_counter(catalog, &counter),
			    .count = 1,
			    .period = PERIOD_NS,
			    .end = STACK_ROOT },
	};
	const size_t step = count / generator->stacks.count;

	chunk_append_file_header(&bytes);
	writer_add(writer, &(struct event){ .kind = EVENT_FACT, .fact = { FACT_HOST, host_name } });
	for (size_t i = 0; i < count; i++) {
		const size_t newest = MIN(i / step, generator->stacks.count - 1);

		event.time += PERIOD_NS / THREAD_COUNT;
		event.cpu = draw(generator, THREAD_COUNT);
		event.task.tid = event.task.pid + event.cpu;
		event.sample.stack =
			generator->stacks.items[i % step ? draw(generator, newest + 1) : newest].id;
		writer_add(writer, &event);
		if (writer_is_full(writer))
			write_chunk(writer, false, &bytes);
	}
	write_chunk(writer, true, &bytes);
}

int main(int argc, char **argv)
{
	static struct generator generator;
	unsigned long numbers[4];

	for (size_t i = 0; i < ARRAY_COUNT(numbers); i++)
		numbers[i] = (size_t)argc > i + 1 ? strtoul(argv[i + 1], NULL, 10) : 0;
	if (!numbers[1] || numbers[0] < numbers[1] || numbers[3] < 16) {
		fputs("usage: scale_generate SAMPLES STACKS HOST DEPTH >FILE\n", stderr);
		return 2;
	}
	catalog_init(&generator.catalog);
	make_frames(&generator, numbers[2] % BUILD_COUNT);
	make_stacks(&generator, numbers[1], numbers[3]);
	write_samples(&generator, numbers[0], numbers[2]);
	return fflush(stdout) != 0;
}
