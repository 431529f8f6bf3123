#include "record/stages/jits.h"

#include "base/clock.h"
#include "libsample/source.h"
#include "unwind/walk/live.h"

/* The sooner a sample is read, the less has changed. */
#define READ_INTERVAL_NS (10 * NS_PER_MS)
#define IDLE_AFTER_NS (200 * NS_PER_MS)

void jits_init(struct jits *jits, struct tasks *tasks, const struct record_options *options,
	       struct event_queue *notes)
{
	*jits = (struct jits){ .tasks = tasks,
			       .options = options,
			       .notes = notes,
			       .guide = jit_guide_new(image_store_catalog(tasks->images)) };
}

void jits_fini(struct jits *jits)
{
	const struct map_entry *entry;

	for (size_t position = 0; (entry = map_next(&jits->by_pid, &position));)
		guided_process_free(map_entry_pointer(entry));
	map_fini(&jits->by_pid);
	map_fini(&jits->told);
	jit_guide_free(jits->guide);
}

static void forget(struct jits *jits, uint32_t pid)
{
	guided_process_free(map_get_pointer(&jits->by_pid, pid));
	map_set(&jits->by_pid, pid, 0);
}

/* A process is still sampled as it exits, so it is kept until the table of tasks drops it. */
static void forget_ended(struct jits *jits)
{
	CLEANUP(vector_fini) id_list ended = { 0 };
	const struct map_entry *entry;

	for (size_t position = 0; (entry = map_next(&jits->by_pid, &position));)
		if (!tasks_find_process(jits->tasks, (uint32_t)entry->key))
			vector_push(&ended, (uint32_t)entry->key);
	vector_for_each(pid, &ended)
		forget(jits, *pid);
}

static void tell(struct jits *jits, const struct runtime_build *build, image_id image,
		 const char *obstacle)
{
	const bool is_of_build = obstacle == build->obstacle;

	if (map_add(&jits->told, hash_u64(image) ^ (uintptr_t)obstacle, 1) == 1)
		event_queue_add_note(jits->notes, "the functions of %s are not shown, since %s%s%s",
				     build->title, obstacle, is_of_build ? "; use " : "",
				     is_of_build ? build->runtime->supported : "");
}

static const char *find_obstacle(const struct jits *jits, uint32_t pid,
				 const struct runtime_instance *instance)
{
	if (instance->build->obstacle)
		return instance->build->obstacle;
	if (jits->options->call_graph != CALL_GRAPH_AUTO)
		return "that --call-graph does not read them; record with cgrec --call-graph auto";
	return live_is_forbidden(pid, instance->root) ? LIVE_FORBIDDEN_TEXT : NULL;
}

void jits_add(struct jits *jits, uint32_t pid, const struct runtime_instance *instance,
	      image_id image)
{
	if (map_get(&jits->by_pid, pid))
		return;

	const struct arch *arch = arch_by_id(instance->build->arch);
	const char *obstacle = find_obstacle(jits, pid, instance);

	forget_ended(jits);
	if (instance->build->shortfall && !obstacle)
		tell(jits, instance->build, image, instance->build->shortfall);
	if (obstacle)
		tell(jits, instance->build, image, obstacle);
	else if (arch)
		map_set_pointer(&jits->by_pid, pid,
				guided_process_new(jits->guide, pid, arch, instance, image));
}

static void follow_fork(struct jits *jits, uint32_t pid, uint32_t parent_pid)
{
	const struct guided_process *parent = map_get_pointer(&jits->by_pid, parent_pid);

	forget(jits, pid);
	if (parent) {
		const struct runtime_instance instance = parent->instance;

		jits_add(jits, pid, &instance, parent->image);
	}
}

void jits_follow(struct jits *jits, enum pull pull, struct event *event)
{
	if (pull == PULL_WAIT) {
		const uint64_t now = clock_now_ns();

		if (now - jits->sampled_at < IDLE_AFTER_NS)
			source_pull_again_by(event, now + READ_INTERVAL_NS);
	} else if (pull == PULL_EVENT && event->kind == EVENT_EXEC) {
		forget(jits, event->task.pid);
	} else if (pull == PULL_EVENT && event->kind == EVENT_FORK &&
		   event->task.pid != event->parent.pid) {
		follow_fork(jits, event->task.pid, event->parent.pid);
	}
}

struct walk_guide *jits_find_guide(struct jits *jits, const struct guide_request *request)
{
	struct guided_process *process = map_get_pointer(&jits->by_pid, request->pid);

	if (!process || request->user->arch != process->instance.build->arch)
		return NULL;

	struct walk_guide *guide = jit_guide_begin(jits->guide, process, request);

	jits->sampled_at = request->time;
	if (!guide)
		tell(jits, process->instance.build, process->image, process->obstacle);
	return guide;
}
