/*
 * both_ways COUNT COMMAND...: takes COUNT samples of the command, and records the very same ones
 * in auto.data, walked at once, and in dwarf.data, with their dumps.
 */
#include "base/file.h"
#include "image/store/store.h"
#include "libsample/writer.h"
#include "tests/truth/traced.h"
#include "unwind/stage.h"

enum {
	DUMP_SIZE = 65528,
	PERIOD_US = 500,
};

struct capture {
	struct source source;
	VECTOR(struct event) events;
	size_t next;
	counter_id counter;
	uint32_t pid;
};

static enum pull capture_next(struct source *source, struct event *event, struct error *error)
{
	struct capture *capture = (struct capture *)source;

	(void)error;
	if (capture->next == capture->events.count)
		return PULL_END;
	*event = capture->events.items[capture->next++];
	event->time = capture->next * PERIOD_US * NS_PER_US;
	event->task = (struct task){ capture->pid, capture->pid };
	if (event->kind == EVENT_SAMPLE)
		event->sample.counter = capture->counter;
	return PULL_EVENT;
}

static void capture_rewind(struct source *source)
{
	((struct capture *)source)->next = 0;
}

static void add_mapping(void *context, struct mapping *mapping)
{
	struct capture *capture = context;

	mapping->path = xstrdup(mapping->path);
	vector_push(&capture->events, (struct event){ EVENT_MAP, .mapping = *mapping });
}

static void add_sample(struct capture *capture, struct target *target)
{
	const uint64_t sp = target->registers.value[target->arch->sp];
	struct user_state *user = xmalloc(sizeof *user + DUMP_SIZE);

	*user = (struct user_state){
		.arch = target->arch->id,
		.registers = target->registers,
		.dump_address = sp,
		.dump = (const uint8_t *)(user + 1),
		.dump_size = (uint32_t)target->read(target, sp, user + 1, DUMP_SIZE),
		.dump_asked = DUMP_SIZE,
	};
	vector_push(&capture->events,
		    (struct event){ EVENT_SAMPLE,
				    .sample = { .count = 1, .period = 1, .user = user } });
}

static void pack(struct writer *writer, bool last, struct buffer *file)
{
	CLEANUP(chunk_fini) struct chunk chunk = { 0 };

	if (writer_take_chunk(writer, last, &chunk))
		chunk_pack(&chunk, file);
}

static bool record(struct capture *capture, enum call_graph mode, const char *path)
{
	CLEANUP(catalog_fini) struct catalog catalog;

	catalog_init(&catalog);

	CLEANUP(image_store_freep) struct image_store *images = image_store_new_live(&catalog);
	const struct unwind_options options = { images, .recording = true, .keep_dumps = true };
	const struct counter counter = { catalog_intern_text(&catalog, "cpu-clock"), .period = 1,
					 .call_graph = mode };
	CLEANUP(source_freep)
	struct source *stage = unwind_stage_new(&capture->source, &catalog, &options);
	CLEANUP(writer_freep) struct writer *writer = writer_new(&catalog);
	CLEANUP(buffer_fini) struct buffer file = { 0 };
	CLEANUP(file_fclosep) FILE *out = fopen(path, "w");
	struct event event;
	struct error error;

	capture->counter = catalog_intern_counter(&catalog, &counter);
	chunk_append_file_header(&file);
	while (source_next(stage, &event, &error) == PULL_EVENT) {
		writer_add(writer, &event);
		if (writer_is_full(writer))
			pack(writer, false, &file);
	}
	image_store_save_names(images, true);
	pack(writer, true, &file);
	return out && fwrite(file.bytes, file.size, 1, out) == 1;
}

int main(int argc, char **argv)
{
	struct capture capture = { { capture_next, capture_rewind } };
	struct error error;
	struct target *target = argc > 2 ? traced_start(argv + 2, &error) : NULL;

	if (!target)
		return 1;
	capture.pid = target->pid;
	for (long left = strtol(argv[1], NULL, 10); left;) {
		const struct registers before = target->registers;

		if (!traced_run(target, PERIOD_US))
			break;
		/* On a busy machine it may not have run at all. */
		if (memcmp(before.value, target->registers.value, sizeof before.value) == 0)
			continue;
		left--;
		target->list_mappings(target, add_mapping, &capture);
		add_sample(&capture, target);
	}

	const bool done = record(&capture, CALL_GRAPH_AUTO, "auto.data") &&
			  record(&capture, CALL_GRAPH_DWARF, "dwarf.data");

	vector_for_each(event, &capture.events)
		free(event->kind == EVENT_MAP ? (void *)event->mapping.path
					      : (void *)event->sample.user);
	vector_fini(&capture.events);
	target->free(target);
	return !done;
}
