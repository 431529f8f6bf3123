#include "unwind/stage.h"

#include "base/clock.h"
#include "base/text.h"
#include "libsample/facts.h"
#include "unwind/resolver.h"

enum {
	/* While recording. These bound the recorder's memory. */
	CATALOG_STACK_LIMIT = 120 * 1000,
	CATALOG_FRAME_LIMIT = 60 * 1000,
	/* A build never stops making new stacks, so it starts afresh long before those. */
	RENEWAL_STACK_COUNT = 20 * 1000,
	RENEWAL_INTERVAL_MS = 8000,
	MISSES_PER_RELEASE = 8192,
	JIT_LIFE_MS = 1000,
};

struct stage {
	struct source source;
	struct source *inner;
	struct resolver resolver;
	struct tasks own_tasks; /* unless an earlier stage keeps them */
	bool recording;
	uint64_t oldest_time; /* that is not 0 */
	uint64_t newest_time;

	/* A sample that keeps its dump, while the mappings that a later walk needs go before it. */
	struct event delayed;
	bool has_delayed;

	uint32_t file_count;
	size_t announced_events; /* of the delayed sample's process, so far */

	uint32_t generation; /* of the catalog, which a report of a growing input sweeps */
	uint64_t renewed_at;
	uint64_t misses_at_release;
	uint64_t jit_forgotten_at;
};

static bool should_forget_stacks(const struct stage *stage)
{
	const struct catalog *catalog = stage->resolver.catalog;

	return catalog->stacks.count > CATALOG_STACK_LIMIT ||
	       key_set_count(&catalog->frames) > CATALOG_FRAME_LIMIT ||
	       (catalog->stacks.count > RENEWAL_STACK_COUNT &&
		clock_now_ns() - stage->renewed_at > RENEWAL_INTERVAL_MS * NS_PER_MS);
}

/* Only while no event is on its way, since those hold ids. */
static void bound_memory(struct stage *stage)
{
	struct resolver *resolver = &stage->resolver;
	struct rule_cache *cache = &resolver->walker.cache;

	if (should_forget_stacks(stage)) {
		stage->renewed_at = clock_now_ns();
		image_store_save_names(resolver->options.images, false);
		catalog_forget_stacks(resolver->catalog);
		resolver_forget_stacks(resolver);
	}
	if (cache->misses - stage->misses_at_release > MISSES_PER_RELEASE) {
		objects_release_pages(cache->objects);
		stage->misses_at_release = cache->misses;
	}
	if (stage->newest_time - stage->jit_forgotten_at > JIT_LIFE_MS * NS_PER_MS) {
		rule_cache_forget_jit(cache);
		stage->jit_forgotten_at = stage->newest_time;
	}
}

/* Gives the next event that a later walk of the delayed dump needs first, if there is one. */
static bool announce(struct stage *stage, struct event *event)
{
	const struct event *sample = &stage->delayed;
	struct process *process = tasks_thread(stage->resolver.tasks, &sample->task)->process;

	if (process->announced == stage->file_count)
		return false;
	*event = (struct event){ EVENT_EXEC, sample->time, sample->cpu, sample->task };
	if (stage->announced_events) {
		const struct catalog *catalog = stage->resolver.catalog;
		const struct region *region =
			&process->space->regions.items[stage->announced_events - 1];

		image_store_keep(stage->resolver.options.images, region->image);
		event->kind = EVENT_MAP;
		event->mapping = (struct mapping){
			.start = region->start,
			.length = region->end - region->start,
			.offset = region->offset,
			.image = region->image,
			.path = catalog_text(catalog, catalog_image(catalog, region->image)->path),
		};
	}
	if (stage->announced_events++ == process->space->regions.count) {
		process->announced = stage->file_count;
		stage->announced_events = 0;
	}
	return true;
}

static void note_fact(struct resolver *resolver, const struct fact *fact)
{
	image_store_note_fact(resolver->options.images, fact);
	if (text_equal(fact->key, FACT_ARCH) && arch_by_name(fact->text))
		resolver->kernel_arch = arch_by_name(fact->text)->id;
}

/* False if the event was swallowed or delayed. */
static bool admit(struct stage *stage, struct event *event)
{
	struct resolver *resolver = &stage->resolver;

	stage->oldest_time = stage->oldest_time ?: event->time;
	stage->newest_time = MAX(stage->newest_time, event->time);
	if (event->kind == EVENT_SAMPLE)
		resolver_resolve(resolver, event);
	else if (event->kind == EVENT_FACT)
		note_fact(resolver, &event->fact);
	else if (resolver->tasks == &stage->own_tasks)
		tasks_follow(resolver->tasks, event);
	if (event->kind == EVENT_SAMPLE && stage->recording)
		image_store_note_sample(resolver->options.images, event->task.pid, event->time);
	if (!event->task.comm && event->task.tid != UINT32_MAX)
		event->task.comm = tasks_comm(resolver->tasks, &event->task);
	if (event->kind != EVENT_SAMPLE || !event->sample.user)
		return !stage->recording || event->kind != EVENT_MAP;
	stage->delayed = *event;
	stage->has_delayed = true;
	return false;
}

static enum pull stage_next(struct source *source, struct event *event, struct error *error)
{
	struct stage *stage = (struct stage *)source;

	while (!stage->has_delayed) {
		if (stage->recording)
			bound_memory(stage);
		else if (UNLIKELY(stage->generation != stage->resolver.catalog->generation))
			resolver_forget_stacks(&stage->resolver);
		stage->generation = stage->resolver.catalog->generation;

		const enum pull pull = source_next(stage->inner, event, error);

		if (pull == PULL_END && !stage->recording)
			image_store_end_input(stage->resolver.options.images, stage->oldest_time,
					      stage->newest_time);
		if (pull != PULL_EVENT || admit(stage, event))
			return pull;
	}
	if (!announce(stage, event)) {
		stage->has_delayed = false;
		*event = stage->delayed;
	}
	return PULL_EVENT;
}

static void stage_free(struct source *source)
{
	struct stage *stage = (struct stage *)source;

	source_free(stage->inner);
	resolver_fini(&stage->resolver);
	tasks_fini(&stage->own_tasks);
	free(stage);
}

struct source *unwind_stage_new(struct source *inner, struct catalog *catalog,
				const struct unwind_options *options)
{
	struct stage *stage = xcalloc(1, sizeof *stage);

	stage->source = (struct source){ stage_next, stage_free };
	stage->inner = inner;
	stage->recording = options->recording;
	stage->file_count = 1;
	stage->renewed_at = clock_now_ns();
	if (!options->tasks)
		tasks_init(&stage->own_tasks, options->images, options->recording);
	resolver_init(&stage->resolver, catalog, options->tasks ?: &stage->own_tasks, options);
	return &stage->source;
}

void unwind_stage_forget_announced(struct source *source)
{
	struct stage *stage = (struct stage *)source;

	stage->file_count++;
	stage->announced_events = 0;
}
