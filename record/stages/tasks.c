#include "record/stages/tasks.h"

struct tasks_stage {
	struct source source;
	struct sampler *sampler;
	struct tasks *tasks;
};

static enum pull next(struct source *source, struct event *event, struct error *error)
{
	struct tasks_stage *stage = (struct tasks_stage *)source;
	const enum pull pull = sampler_next(stage->sampler, event, error);

	if (pull == PULL_EVENT && event->kind != EVENT_SAMPLE)
		tasks_follow(stage->tasks, event);
	return pull;
}

static void free_stage(struct source *source)
{
	source_free(&((struct tasks_stage *)source)->sampler->source);
	free(source);
}

struct source *tasks_stage_new(struct sampler *sampler, struct tasks *tasks)
{
	struct tasks_stage *stage = xmalloc(sizeof *stage);

	*stage = (struct tasks_stage){ .source = { .next = next, .free = free_stage },
				       .sampler = sampler,
				       .tasks = tasks };
	return &stage->source;
}
