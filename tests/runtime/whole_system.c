/*
 * whole_system PID: gives the runtimes stage that process and two samples of it, as cgrec -a would.
 * Prints its notes, and "held" if it asks for threads to be held.
 */
#include "record/stages/runtimes.h"
#include "record/stages/tasks.h"
#include "record/system/procfs.h"

#include <stdio.h>

struct listed_sampler {
	struct sampler base;
	struct event_queue events;
};

static enum pull next(struct source *source, struct event *event, struct error *error)
{
	(void)error;
	return event_queue_pull(&((struct listed_sampler *)source)->events, 0, event);
}

static void free_sampler(struct source *source)
{
	event_queue_fini(&((struct listed_sampler *)source)->events);
}

static bool hold(struct sampler *sampler, struct runtime_processes *processes, bool is_new)
{
	(void)sampler;
	(void)processes;
	(void)is_new;
	return puts("held");
}

int main(int argc, char **argv)
{
	const uint32_t pid = (uint32_t)strtoul(argv[argc - 1], NULL, 10);
	const struct record_options options = { .target.kind = TARGET_SYSTEM,
						.call_graph = CALL_GRAPH_AUTO };
	CLEANUP(catalog_fini) struct catalog catalog;
	struct event event;
	struct error error;

	catalog_init(&catalog);

	CLEANUP(image_store_freep) struct image_store *images = image_store_new_live(&catalog);
	CLEANUP(tasks_fini) struct tasks tasks;
	struct listed_sampler sampler = {
		.base = { .source = { .next = next, .free = free_sampler },
			  .hold_for_runtime = hold },
		.events.catalog = &catalog,
	};
	const struct counter clock = { .name = catalog_intern_text(&catalog, "cpu-clock"),
				       .kind = COUNTER_SAMPLED };

	tasks_init(&tasks, images, true);
	procfs_queue_process(pid, &sampler.events);
	for (int i = 0; i < 2; i++)
		event_queue_add(&sampler.events, EVENT_SAMPLE,
				(struct task){ .pid = pid, .tid = pid })
			->sample =
			(struct sample){ .counter = catalog_intern_counter(&catalog, &clock),
					 .count = 1 };

	CLEANUP(source_freep)
	struct source *stage = runtimes_stage_new(tasks_stage_new(&sampler.base, &tasks),
						  &sampler.base, &tasks, &options);

	while (source_next(stage, &event, &error) == PULL_EVENT)
		if (event.kind == EVENT_FACT)
			puts(event.fact.text);
	return 0;
}
