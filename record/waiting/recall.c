#include "record/waiting/recall.h"

#include "base/map.h"

struct last_stack {
	stack_id stack;
	enum stack_end end;
	uint32_t stitched_frames;
	uint32_t generation; /* of the catalog, for which `stack` is good */
};

struct recall_stage {
	struct source source;
	struct source *inner;
	const struct catalog *catalog;
	struct map threads; /* by tid */
};

/* False if the sample only brought a stack. */
static bool exchange_stack(struct recall_stage *stage, uint32_t tid, struct sample *sample)
{
	const bool waits =
		catalog_counter(stage->catalog, sample->counter)->kind == COUNTER_OFF_CPU;
	struct last_stack *last = map_get_pointer(&stage->threads, tid);
	const uint32_t generation = stage->catalog->generation;

	if (sample->stack && sample->end != STACK_NOT_WALKED) {
		if (!last)
			map_set_pointer(&stage->threads, tid, last = xmalloc(sizeof *last));
		*last = (struct last_stack){ sample->stack, sample->end, sample->stitched_frames,
					     generation };
	} else if (waits && last && last->generation == generation) {
		sample->stack = last->stack;
		sample->end = last->end;
		sample->stitched_frames = last->stitched_frames;
	} else if (waits) {
		sample->end = STACK_NO_USER_STATE;
	}
	return !waits || sample->period;
}

static enum pull next(struct source *source, struct event *event, struct error *error)
{
	struct recall_stage *stage = (struct recall_stage *)source;
	enum pull pull;

	while ((pull = source_next(stage->inner, event, error)) == PULL_EVENT) {
		if (event->kind == EVENT_EXIT) {
			free(map_get_pointer(&stage->threads, event->task.tid));
			map_set(&stage->threads, event->task.tid, 0);
		}
		if (event->kind != EVENT_SAMPLE ||
		    exchange_stack(stage, event->task.tid, &event->sample))
			break;
	}
	return pull;
}

static void free_stage(struct source *source)
{
	struct recall_stage *stage = (struct recall_stage *)source;
	const struct map_entry *entry;

	for (size_t position = 0; (entry = map_next(&stage->threads, &position));)
		free(map_entry_pointer(entry));
	map_fini(&stage->threads);
	source_free(stage->inner);
	free(stage);
}

struct source *recall_stage_new(struct source *inner, const struct catalog *catalog)
{
	struct recall_stage *stage = xmalloc(sizeof *stage);

	*stage = (struct recall_stage){ { next, free_stage }, inner, catalog };
	return &stage->source;
}
