#include "unwind/stage.h"

#include "base/clock.h"
#include "base/text.h"
#include "libsample/facts.h"
#include "unwind/resolver.h"

enum {
	RECORDER_HOLD_MS = 400, /* the output counts this towards its own delay */
	REPORT_HOLD_MS = 2000,
	/* Rarer claims than this cannot gather enough sightings within the hold. */
	SEEKING_MS_PER_CLAIM = 32,
	HELD_EVENT_LIMIT = 16 * 1024,
	/* While recording. These bound the recorder's memory. */
	CATALOG_STACK_LIMIT = 120 * 1000,
	CATALOG_FRAME_LIMIT = 60 * 1000,
	/* A build never stops making new stacks, so it starts afresh long before those. */
	RENEWAL_STACK_COUNT = 20 * 1000,
	RENEWAL_INTERVAL_MS = 8000,
	MISSES_PER_RELEASE = 8192,
	JIT_LIFE_MS = 1000,
};

struct held_event {
	struct event event;
	struct claim claim;
	uint64_t since;
};

struct stage {
	struct source source;
	struct source *inner;
	struct resolver resolver;
	bool recording;
	bool inner_ended;

	/* Events wait here, in order, behind a sample whose claim is open. */
	VECTOR(struct held_event) held;
	size_t held_first;
	uint64_t newest_time;
	uint64_t seeking_until;

	/* An event that borrows from `inner`, so that all before it must leave at once. */
	struct held_event borrower;
	bool has_borrower;

	uint32_t file_count;
	size_t announced_events; /* of the borrower's process, so far */

	uint64_t renewed_at;
	uint64_t misses_at_release;
	uint64_t jit_forgotten_at;
};

static uint64_t now(const struct stage *stage)
{
	return stage->recording ? clock_now_ns() : stage->newest_time;
}

static bool catalog_is_full(const struct stage *stage, unsigned times)
{
	const struct catalog *catalog = stage->resolver.catalog;

	return stage->recording && (catalog->stacks.count > times * CATALOG_STACK_LIMIT ||
				    key_set_count(&catalog->frames) > times * CATALOG_FRAME_LIMIT);
}

static bool renewal_is_due(const struct stage *stage)
{
	return stage->resolver.catalog->stacks.count > RENEWAL_STACK_COUNT &&
	       now(stage) - stage->renewed_at > RENEWAL_INTERVAL_MS * NS_PER_MS;
}

/* Only while no event is on its way, since those hold ids. */
static void bound_memory(struct stage *stage)
{
	struct resolver *resolver = &stage->resolver;
	struct steps *steps = &resolver->walker.steps;

	if (!stage->held.count && (catalog_is_full(stage, 1) || renewal_is_due(stage))) {
		stage->renewed_at = now(stage);
		image_store_save_names(resolver->options.images, false);
		catalog_forget_stacks(resolver->catalog);
		resolver_forget_stacks(resolver);
	}
	if (steps->misses - stage->misses_at_release > MISSES_PER_RELEASE) {
		objects_release_pages(steps->objects);
		stage->misses_at_release = steps->misses;
	}
	if (stage->newest_time - stage->jit_forgotten_at > JIT_LIFE_MS * NS_PER_MS) {
		steps_forget_jit(steps);
		stage->jit_forgotten_at = stage->newest_time;
	}
}

static bool release(struct stage *stage, const struct held_event *held, enum urgency urgency,
		    struct event *event)
{
	const enum verdict verdict =
		held->claim.frames ? stitcher_judge(stage->resolver.stitcher, &held->claim, urgency)
				   : VERDICT_HOLDS;

	if (verdict == VERDICT_OPEN)
		return false;
	*event = held->event;
	if (verdict == VERDICT_FALLS)
		resolver_unstitch(&stage->resolver, &event->sample);
	return true;
}

static bool release_held(struct stage *stage, struct event *event)
{
	const struct held_event *first = &stage->held.items[stage->held_first];
	const size_t count = stage->held.count - stage->held_first;
	const uint64_t waited_ms = (now(stage) - first->since) / NS_PER_MS;
	enum urgency urgency = URGENCY_NONE;

	if (stage->has_borrower || stage->inner_ended || count > HELD_EVENT_LIMIT ||
	    waited_ms >= REPORT_HOLD_MS || catalog_is_full(stage, 2))
		urgency = URGENCY_FINAL;
	else if (stage->recording && waited_ms >= RECORDER_HOLD_MS)
		urgency = URGENCY_DUE;
	if (!release(stage, first, urgency, event))
		return false;
	if (++stage->held_first >= count) {
		memmove(stage->held.items, first + 1, (count - 1) * sizeof *first);
		stage->held.count = count - 1;
		stage->held_first = 0;
	}
	return true;
}

/* Gives the next event that a later walk of the borrower's dump needs first, if there is one. */
static bool announce(struct stage *stage, struct event *event)
{
	const struct event *sample = &stage->borrower.event;
	struct process *process = tasks_thread(&stage->resolver.tasks, &sample->task)->process;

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

static bool has_dump(const struct event *event)
{
	return event->kind == EVENT_SAMPLE && event->sample.user;
}

static bool borrows(const struct event *event)
{
	switch (event->kind) {
	case EVENT_SAMPLE:
		return event->sample.user || event->sample.payload;
	case EVENT_FACT:
	case EVENT_WARNING:
	case EVENT_MAP:
	case EVENT_TRACE:
		return true;
	default:
		return false;
	}
}

static void note_fact(struct resolver *resolver, const struct fact *fact)
{
	image_store_note_fact(resolver->options.images, fact);
	if (text_equal(fact->key, FACT_POINTER_MASK))
		resolver->walker.pointer_mask = fact->number;
	if (text_equal(fact->key, FACT_ARCH) && arch_by_name(fact->text))
		resolver->kernel_arch = arch_by_name(fact->text)->id;
}

static void digest(struct stage *stage, struct event *event, struct claim *claim)
{
	struct resolver *resolver = &stage->resolver;

	stage->newest_time = MAX(stage->newest_time, event->time);
	if (event->kind == EVENT_SAMPLE)
		resolver_resolve(resolver, event, claim);
	else if (event->kind == EVENT_FACT)
		note_fact(resolver, &event->fact);
	else
		tasks_follow(&resolver->tasks, event);
	if (event->kind == EVENT_FORK && stage->recording) {
		resolver_note_fork(resolver, event);
		event->parent_state = NULL; /* so that the event can wait */
	}
	if (!event->task.comm && event->task.tid != UINT32_MAX)
		event->task.comm = tasks_comm(&resolver->tasks, &event->task);
	/* A dump that was only kept in hope is not worth a hurried verdict. */
	if (stage->held.count && has_dump(event) && event->sample.end != STACK_NOT_WALKED)
		event->sample.user = NULL;
}

/* False if the event was swallowed, or has to wait. */
static bool admit(struct stage *stage, struct event *event)
{
	struct claim claim = { 0 };

	digest(stage, event, &claim);
	if (stage->recording && event->kind == EVENT_MAP)
		return false;
	if (!stage->held.count && !claim.frames && !has_dump(event))
		return true;

	const struct held_event held = { *event, claim, now(stage) };

	if (claim.frames)
		stage->seeking_until = MIN(MAX(stage->seeking_until, held.since) +
						   SEEKING_MS_PER_CLAIM * NS_PER_MS,
					   held.since + RECORDER_HOLD_MS * NS_PER_MS);
	if (borrows(event)) {
		stage->borrower = held;
		stage->has_borrower = true;
	} else {
		vector_push(&stage->held, held);
	}
	return false;
}

static enum pull stage_next(struct source *source, struct event *event, struct error *error)
{
	struct stage *stage = (struct stage *)source;

	for (;;) {
		if (stage->held.count && release_held(stage, event))
			return PULL_EVENT;
		if (stage->has_borrower) {
			if (has_dump(&stage->borrower.event) && announce(stage, event))
				return PULL_EVENT;
			stage->has_borrower = false;
			release(stage, &stage->borrower, URGENCY_FINAL, event);
			return PULL_EVENT;
		}
		if (stage->inner_ended)
			return PULL_END;
		if (stage->recording)
			bound_memory(stage);

		const enum pull pull = source_next(stage->inner, event, error);

		if (pull == PULL_END)
			stage->inner_ended = true;
		else if (pull != PULL_EVENT || admit(stage, event))
			return pull;
	}
}

static void stage_free(struct source *source)
{
	struct stage *stage = (struct stage *)source;

	source_free(stage->inner);
	resolver_fini(&stage->resolver);
	vector_fini(&stage->held);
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
	stage->renewed_at = now(stage);
	resolver_init(&stage->resolver, catalog, options);
	return &stage->source;
}

bool unwind_stage_seeks_evidence(const struct source *source)
{
	const struct stage *stage = (const struct stage *)source;

	return stage->held.count && now(stage) < stage->seeking_until;
}

bool unwind_stage_awaits_forks(const struct source *source)
{
	return births_are_wanted(&((const struct stage *)source)->resolver.births, clock_now_ns());
}

void unwind_stage_forget_announced(struct source *source)
{
	struct stage *stage = (struct stage *)source;

	stage->file_count++;
	stage->announced_events = 0;
}
