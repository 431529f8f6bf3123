#include "base/text.h"
#include "libsample/facts.h"
#include "report/trace/timeline/timeline.h"

enum {
	ANCESTOR_LIMIT = 1024
};

void lives_fini(struct lives *lives)
{
	vector_for_each(thread, &lives->threads)
		histogram_fini(&thread->waits);
	vector_fini(&lives->all);
	vector_fini(&lives->order);
	vector_fini(&lives->threads);
	map_fini(&lives->by_pid);
	map_fini(&lives->by_tid);
	string_set_fini(&lives->commands);
	running_time_fini(&lives->running);
}

static struct life *life_at(const struct lives *lives, uint64_t number)
{
	return number ? &lives->all.items[number - 1] : NULL;
}

static struct life *add_life(struct lives *lives, const struct event *event, uint64_t parent)
{
	vector_push(&lives->all, (struct life){ .pid = event->task.pid,
						.parent = (uint32_t)parent,
						.name = event->task.comm,
						.start = event->time });
	map_set(&lives->by_pid, event->task.pid, lives->all.count);
	if (parent)
		life_at(lives, parent)->has_children = true;
	return &vector_last(&lives->all);
}

static void end_life(struct life *life, enum life_end how, uint64_t time)
{
	if (!life)
		return;
	life->how_ended = how;
	life->end = MAX(life->start, time);
}

static struct life *take_exec(struct lives *lives, const struct event *event, struct life *life)
{
	const uint64_t before = map_get(&lives->by_pid, event->task.pid);

	if (!life) {
		life = add_life(lives, event, map_get(&lives->by_pid, event->process.parent));
	} else if (!lives->is_polled && (life->how_started != LIFE_FORKED || life->has_children)) {
		end_life(life, LIFE_REPLACED, event->time);
		life = add_life(lives, event, before);
	}
	if (life->how_started != LIFE_FOUND)
		life->how_started = LIFE_EXECUTED;
	life->name = event->task.comm;
	life->command = 0;
	life->is_private = false;
	return life;
}

static void take_step(struct lives *lives, const struct event *event)
{
	const struct process_step *step = &event->process;
	struct life *life = life_at(lives, map_get(&lives->by_pid, event->task.pid));

	lives->has_steps = true;
	if (life && life->how_ended)
		life = NULL;
	if (step->change == PROCESS_FOUND) {
		/* Each file of a series tells of it again. */
		life = life ?: add_life(lives, event, 0);
		life->how_started = life->how_started ?: LIFE_FOUND;
		life->name = event->task.comm;
	} else if (step->change == PROCESS_FORKED) {
		end_life(life, LIFE_GONE, event->time);
		life = add_life(lives, event, map_get(&lives->by_pid, step->parent));
		life->how_started = LIFE_FORKED;
	} else if (step->change == PROCESS_EXECUTED) {
		life = take_exec(lives, event, life);
	} else if (step->change != PROCESS_COMMAND) {
		end_life(life, step->change == PROCESS_EXITED ? LIFE_EXITED : LIFE_GONE,
			 event->time);
	} else if (life) {
		life->command = string_set_intern(&lives->commands, step->command);
		life->is_private = !*step->command;
	}
	if (life)
		life->parent_pid = step->parent;
}

static struct thread_life *find_thread(struct lives *lives, const struct task *task)
{
	if (!map_get(&lives->by_tid, task->tid)) {
		vector_push(&lives->threads, (struct thread_life){ 0 });
		map_set(&lives->by_tid, task->tid, lives->threads.count);
	}

	struct thread_life *thread = &lives->threads.items[map_get(&lives->by_tid, task->tid) - 1];

	thread->task = *task;
	return thread;
}

/* With --min-duration the time is that of whole waits, and else that of the samples. */
static void take_waiting(struct timeline *timeline, const struct event *event)
{
	struct thread_life *thread = find_thread(&timeline->lives, &event->task);
	const struct single_wait *wait = &event->sample.wait;
	const uint64_t least = timeline->options->filter->min_duration;
	const bool is_counted = wait->count && wait->length >= least;
	const uint64_t time = !least	   ? event->sample.period
			      : is_counted ? wait->length * wait->count
					   : 0;

	timeline->lives.has_waiting = true;
	*(wait->flags & WAIT_PREEMPTED ? &thread->runnable : &thread->blocked) +=
		timeline->window.count
			? timeline_overlap(timeline, event->time - MIN(event->time, time),
					   event->time)
			: time;
	if (!is_counted || !timeline_selects_time(timeline, event->time))
		return;
	histogram_add_many(&thread->waits, wait->length, wait->count);
	timeline->lives.has_sampled_waits |= (wait->flags & WAIT_SAMPLED) != 0;
}

static void take_sample(struct timeline *timeline, const struct event *event)
{
	struct lives *lives = &timeline->lives;
	const uint64_t time = running_time_of(&lives->running, timeline->catalog, event);

	if (!timeline_selects_cpu(timeline, event->cpu) || event->task.pid == TASK_NOT_GIVEN)
		return;
	if (counter_traits(catalog_counter(timeline->catalog, event->sample.counter))->is_waiting)
		take_waiting(timeline, event);
	lives->has_running |= time != 0;
	if (!time || !timeline_selects_time(timeline, event->time))
		return;

	/* Its last samples come after its exit. */
	struct life *life = life_at(lives, map_get(&lives->by_pid, event->task.pid))
				    ?: add_life(lives, event, 0);

	life->cpu += time;
	find_thread(lives, &event->task)->running += time;
}

/* Ids are those of one machine. */
static void take_host(struct lives *lives, const char *name)
{
	const string_id host = string_set_intern(&lives->commands, name);

	lives->running.counter = 0;
	if (host == lives->host)
		return;
	lives->has_several_hosts |= lives->host != 0;
	lives->host = host;
	map_fini(&lives->by_pid);
	map_fini(&lives->by_tid);
	lives->by_pid = lives->by_tid = (struct map){ 0 };
}

void lives_add(struct timeline *timeline, const struct event *event)
{
	struct lives *lives = &timeline->lives;

	if (event->kind == EVENT_FACT && text_equal(event->fact.key, FACT_HOST))
		take_host(lives, event->fact.text);
	if (event->kind == EVENT_FACT && text_equal(event->fact.key, FACT_SAMPLER))
		lives->is_polled = text_equal(event->fact.text, SAMPLER_NAME_PRELOAD);
	if (event->kind != EVENT_SAMPLE && event->kind != EVENT_PROCESS)
		return;
	lives->first = lives->last ? MIN(lives->first, event->time) : event->time;
	lives->last = MAX(lives->last, event->time);
	if (event->kind == EVENT_SAMPLE)
		take_sample(timeline, event);
	else
		take_step(lives, event);
}

/* Processes that were found running are told of in any order. */
static void link_found(struct lives *lives)
{
	CLEANUP(map_fini) struct map found = { 0 };

	for (size_t number = lives->all.count; number; number--)
		if (life_at(lives, number)->how_started == LIFE_FOUND)
			map_set(&found, life_at(lives, number)->pid, number);
	vector_for_each(life, &lives->all)
		if (life->how_started == LIFE_FOUND && life->parent_pid && !life->parent)
			life->parent = (uint32_t)map_get(&found, life->parent_pid);
}

struct links {
	uint32_t first_child;
	uint32_t next_sibling;
	bool is_listed;
};

static void list_tree(struct lives *lives, struct links *links, uint32_t root)
{
	CLEANUP(vector_fini) VECTOR(uint32_t) pending = { 0 };

	life_at(lives, root)->parent = 0;
	vector_push(&pending, root);
	while (pending.count) {
		const uint32_t number = pending.items[--pending.count];
		struct life *life = life_at(lives, number);

		links[number].is_listed = true;
		life->depth = life->parent ? life_at(lives, life->parent)->depth + 1 : 0;
		vector_push(&lives->order, number - 1);
		for (uint32_t child = links[number].first_child; child;
		     child = links[child].next_sibling)
			if (!links[child].is_listed)
				vector_push(&pending, child);
	}
}

void lives_finish(struct lives *lives)
{
	const uint32_t count = (uint32_t)lives->all.count;
	AUTO_FREE struct links *links = xcalloc((size_t)count + 1, sizeof *links);

	link_found(lives);
	for (uint32_t number = 1; number <= count; number++) {
		struct life *life = life_at(lives, number);

		life->start = life->how_started <= LIFE_FOUND ? lives->first : life->start;
		life->end = life->how_ended ? life->end : lives->last;
		links[number].next_sibling = links[life->parent].first_child;
		links[life->parent].first_child = number;
	}
	for (uint32_t number = 1; number <= count; number++)
		if (!life_at(lives, number)->parent)
			list_tree(lives, links, number);
	/* Only a forged file has a ring of parents. */
	for (uint32_t number = 1; number <= count; number++)
		if (!links[number].is_listed)
			list_tree(lives, links, number);
	for (size_t i = count; i--;) {
		struct life *life = &lives->all.items[lives->order.items[i]];
		struct life *parent = life_at(lives, life->parent);

		life->total_cpu += life->cpu;
		if (parent) {
			parent->total_cpu += life->total_cpu;
			parent->has_children = true;
		}
	}
}

bool lives_select(const struct timeline *timeline, const struct life *life)
{
	const struct filter_options *filter = timeline->options->filter;
	const range_list *ids = filter->pids.count ? &filter->pids : &filter->tids;
	bool is_named = !filter->comms.count;

	vector_for_each(comm, &filter->comms)
		is_named |= text_equal(*comm, catalog_text(timeline->catalog, life->name));
	if (!is_named || !timeline_selects_part(timeline, life->start, life->end))
		return false;
	for (unsigned i = 0; life && i < ANCESTOR_LIMIT;
	     i++, life = life_at(&timeline->lives, life->parent))
		if (range_list_passes(ids, life->pid))
			return true;
	return false;
}

char *lives_describe(const struct timeline *timeline, const struct life *life)
{
	const char *name = life->name ? catalog_text(timeline->catalog, life->name) : "[unknown]";

	if (life->command)
		return xstrdup(string_set_text(&timeline->lives.commands, life->command));
	return xasprintf("%s%s", name,
			 life->how_started == LIFE_FORKED ? " [forked]"
			 : life->is_private		  ? ""
							  : " [arguments unknown]");
}
