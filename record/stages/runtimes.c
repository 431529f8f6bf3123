#include "record/stages/runtimes.h"

#include "base/text.h"
#include "libsample/event_queue.h"
#include "record/stages/jits.h"
#include "runtime/waiter.h"
#include "unwind/walk/live.h"

enum {
	LEAST_PURGED_COUNT = 256
};

struct known_image {
	bool is_examined;
	struct runtime_build *build; /* or NULL */
};

struct runtimes_stage {
	struct source source;
	struct source *inner;
	struct sampler *sampler;
	struct tasks *tasks;
	const struct record_options *options;
	struct catalog *catalog;

	VECTOR(struct known_image) images;
	struct runtime_processes processes;
	size_t purge_at; /* so many processes */
	struct interleaver interleaver;
	struct waiter_reader waiters;
	struct jits jits;

	bool can_hold;
	bool has_told_of_waits;
	struct event_queue notes;
	struct map told; /* by image and obstacle */
};

/* What keeps a build that is understood from being read. */
enum obstacle {
	OBSTACLE_OF_BUILD,
	OBSTACLE_WHOLE_SYSTEM,
	OBSTACLE_NO_PERF_EVENTS,
	OBSTACLE_CALL_GRAPH,
	OBSTACLE_NOT_SAMPLED,
	OBSTACLE_CANNOT_HOLD,
	OBSTACLE_FORBIDDEN,
};

static const char *const obstacle_texts[] = {
	[OBSTACLE_WHOLE_SYSTEM] = "no thread is held while whole CPUs are recorded; record the "
				  "process with cgrec -p PID",
	[OBSTACLE_NO_PERF_EVENTS] = "threads are held only with perf events; see cgrec --check",
	[OBSTACLE_CALL_GRAPH] =
		"that --call-graph holds no thread; record with cgrec --call-graph auto",
	[OBSTACLE_NOT_SAMPLED] =
		"no thread is held at a probe or tracepoint; only waits and sampled "
		"events, such as CPU time, have them",
	[OBSTACLE_CANNOT_HOLD] = "its threads cannot be held; that needs -F 10000 or less, enough "
				 "descriptors (ulimit -n), and a kernel with schedstat that is not "
				 "real-time",
	[OBSTACLE_FORBIDDEN] = LIVE_FORBIDDEN_TEXT,
};

static enum obstacle find_obstacle(const struct runtimes_stage *stage,
				   const struct runtime_process *process, bool is_sampled)
{
	if (process->instance.build->obstacle)
		return OBSTACLE_OF_BUILD;
	if (stage->options->target.kind == TARGET_SYSTEM)
		return OBSTACLE_WHOLE_SYSTEM;
	if (!is_sampled)
		return OBSTACLE_NOT_SAMPLED;
	if (stage->options->heap_interval)
		return OBSTACLE_FORBIDDEN;
	if (stage->sampler->lacks_perf_events)
		return OBSTACLE_NO_PERF_EVENTS;
	if (stage->options->call_graph != CALL_GRAPH_AUTO)
		return OBSTACLE_CALL_GRAPH;
	return stage->can_hold ? OBSTACLE_FORBIDDEN : OBSTACLE_CANNOT_HOLD;
}

static void tell_obstacle(struct runtimes_stage *stage, const struct runtime_process *process,
			  bool is_sampled)
{
	const struct runtime_build *build = process->instance.build;
	const enum obstacle obstacle = find_obstacle(stage, process, is_sampled);

	if (map_add(&stage->told, (uint64_t)process->image << 32 | obstacle, 1) > 1)
		return;
	if (obstacle == OBSTACLE_OF_BUILD)
		event_queue_add_note(&stage->notes,
				     "the functions of %s are not shown, since %s; use %s",
				     build->title, build->obstacle, build->runtime->supported);
	else
		event_queue_add_note(&stage->notes, "the functions of %s are not shown%s, since %s",
				     build->title, obstacle == OBSTACLE_NOT_SAMPLED ? " there" : "",
				     obstacle_texts[obstacle]);
}

/* Any program may have an interpreter linked in, but a whole system has too many to search. */
static bool is_worth_examining(const struct runtimes_stage *stage, const char *path)
{
	return runtime_owns_path(path) || (stage->options->target.kind != TARGET_SYSTEM &&
					   !strstr(text_base_name(path), ".so"));
}

static const struct runtime_build *find_build(struct runtimes_stage *stage, image_id id)
{
	vector_extend_to(&stage->images, (size_t)id + 1);

	struct known_image *known = &stage->images.items[id];
	const struct image *image = catalog_image(stage->catalog, id);
	const char *path = catalog_text(stage->catalog, image->path);

	if (!known->is_examined && image->kind == IMAGE_FILE && is_worth_examining(stage, path)) {
		const struct binary *binary = image_store_binary(stage->tasks->images, id);

		known->build = binary ? runtime_build_new(binary_file(binary), path) : NULL;
	}
	known->is_examined = true;
	return known->build;
}

/* A process is still sampled as it exits, so it is kept until the table of tasks drops it. */
static void purge_processes(struct runtimes_stage *stage)
{
	CLEANUP(vector_fini) id_list ended = { 0 };
	const struct map_entry *entry;

	for (size_t position = 0; (entry = map_next(&stage->processes.by_pid, &position));)
		if (!tasks_find_process(stage->tasks, (uint32_t)entry->key))
			vector_push(&ended, (uint32_t)entry->key);
	vector_for_each(pid, &ended)
		runtime_processes_set(&stage->processes, *pid, NULL);
	stage->purge_at = 2 * stage->processes.by_pid.count + LEAST_PURGED_COUNT;
}

static void set_process(struct runtimes_stage *stage, uint32_t pid,
			const struct runtime_process *process)
{
	runtime_processes_set(&stage->processes, pid, process);
	if (stage->processes.by_pid.count > stage->purge_at)
		purge_processes(stage);
}

static bool begin_holding(struct runtimes_stage *stage, uint32_t pid,
			  const struct runtime_instance *instance)
{
	struct sampler *sampler = stage->sampler;

	/* The heap's library holds its threads itself. */
	if (!stage->can_hold && stage->options->heap_interval)
		return !live_is_forbidden(pid, instance->root);
	if (!stage->can_hold || live_is_forbidden(pid, instance->root))
		return false;
	if (instance->build->is_held_on_demand)
		return true;
	return stage->can_hold = sampler->hold_for_runtime(sampler, &stage->processes, true);
}

/* False unless the mapping holds the code at that offset of the build's file. */
static bool find_root(const struct runtimes_stage *stage, const struct mapping *mapping,
		      uint64_t offset, struct runtime_instance *instance)
{
	const uint64_t into = offset - mapping->offset;
	uint64_t address;

	if (into >= mapping->length ||
	    !image_store_address(stage->tasks->images, mapping->image, offset, &address))
		return false;
	instance->root = mapping->start + into - address + instance->build->root_address;
	return true;
}

/* NULL if the process has none, or only native frames. */
static const struct runtime_process *find_interpreter(const struct runtimes_stage *stage,
						      uint32_t pid)
{
	const struct runtime_process *process = runtime_processes_find(&stage->processes, pid);

	return process && process->instance.build->placement != PLACEMENT_NONE ? process : NULL;
}

static bool has_other_interpreter(const struct runtimes_stage *stage, uint32_t pid,
				  const struct runtime_build *build)
{
	const struct runtime_process *process = find_interpreter(stage, pid);

	return process && process->is_read && process->instance.build != build;
}

static void follow_mapping(struct runtimes_stage *stage, uint32_t pid,
			   const struct mapping *mapping)
{
	const struct runtime_build *build = find_build(stage, mapping->image);
	struct runtime_process process = { .instance.build = build, .image = mapping->image };

	if (!build || (build->runtime->is_secondary && has_other_interpreter(stage, pid, build)))
		return;
	if (build->runtime->jit) {
		if (build->obstacle || find_root(stage, mapping, build->anchor, &process.instance))
			jits_add(&stage->jits, pid, &process.instance, mapping->image);
		return;
	}
	if (!build->obstacle) {
		if (!find_root(stage, mapping, build->loops[0].offset, &process.instance))
			return;
		process.is_read = begin_holding(stage, pid, &process.instance);
	}
	set_process(stage, pid, &process);
	if (process.is_read && build->placement != PLACEMENT_NONE && stage->options->off_cpu &&
	    stage->sampler->sees_kernel && !stage->has_told_of_waits) {
		stage->has_told_of_waits = true;
		event_queue_add_note(&stage->notes, "in %s, the stacks of short waits are sampled",
				     build->title);
	}
}

static bool is_sampled(const struct runtimes_stage *stage, const struct sample *sample)
{
	return counter_traits(catalog_counter(stage->catalog, sample->counter))->is_periodic;
}

static bool is_wait(const struct runtimes_stage *stage, const struct sample *sample)
{
	return catalog_counter(stage->catalog, sample->counter)->kind == COUNTER_OFF_CPU;
}

static void follow_sample(struct runtimes_stage *stage, const struct event *event)
{
	const struct runtime_process *process = find_interpreter(stage, event->task.pid);

	if (!process || !event->sample.count)
		return;

	const bool is_readable = is_sampled(stage, &event->sample) ||
				 is_wait(stage, &event->sample) || event->sample.block;

	if (!process->is_read || !is_readable)
		tell_obstacle(stage, process, is_readable);
}

static enum pull next(struct source *source, struct event *event, struct error *error)
{
	struct runtimes_stage *stage = (struct runtimes_stage *)source;

	if (UNLIKELY(!event_queue_is_empty(&stage->notes)) &&
	    event_queue_take(&stage->notes, stage->sampler->time, event))
		return PULL_EVENT;

	const enum pull pull = source_next(stage->inner, event, error);

	if (UNLIKELY(stage->jits.by_pid.count))
		jits_follow(&stage->jits, pull, event);
	if (pull != PULL_EVENT)
		return pull;
	if (event->kind == EVENT_SAMPLE)
		follow_sample(stage, event);
	else if (event->kind == EVENT_MAP && !event->mapping.in_kernel)
		follow_mapping(stage, event->task.pid, &event->mapping);
	else if (event->kind == EVENT_EXEC)
		set_process(stage, event->task.pid, NULL);
	else if (event->kind == EVENT_FORK && event->task.pid != event->parent.pid)
		set_process(stage, event->task.pid,
			    runtime_processes_find(&stage->processes, event->parent.pid));
	return pull;
}

void runtimes_stage_add_frames(struct source *source, uint32_t pid, const struct sample *sample,
			       struct walk *walk)
{
	struct runtimes_stage *stage = (struct runtimes_stage *)source;
	const struct runtime_process *process = find_interpreter(stage, pid);

	if (process && process->is_read && is_sampled(stage, sample) &&
	    interleaver_add_frames(&stage->interleaver, process, sample->user, walk) &&
	    stage->can_hold)
		stage->sampler->hold_for_runtime(stage->sampler, &stage->processes, false);
	if (process && process->is_read && is_wait(stage, sample))
		waiter_mark_unread(&stage->interleaver, process, sample->user, walk);
}

bool runtimes_stage_read_waiter(struct source *source, const struct thread *thread,
				const struct user_state *user, struct walk *walk)
{
	struct runtimes_stage *stage = (struct runtimes_stage *)source;
	const uint32_t pid = thread->process->pid;
	const struct runtime_process *process = find_interpreter(stage, pid);

	if (!process || !process->is_read)
		return false;
	waiter_reader_add_frames(&stage->waiters, &stage->interleaver, process, pid, thread->tid,
				 user, walk);
	return true;
}

struct stack_view runtimes_stage_find_other_stack(struct source *source, uint32_t pid,
						  const struct sample *sample,
						  const struct walk *walk)
{
	struct runtimes_stage *stage = (struct runtimes_stage *)source;
	const struct runtime_process *process = runtime_processes_find(&stage->processes, pid);
	const struct walk_frame *last = &walk->frames.items[walk->last.index];
	const struct frame *frame = catalog_frame(stage->catalog, last->frame);

	if (!process || !process->is_read || !is_sampled(stage, sample) ||
	    frame->image != process->image ||
	    !runtime_build_loops_at(process->instance.build, frame_code_offset(frame)))
		return (struct stack_view){ 0 };
	stage->can_hold = stage->can_hold && stage->sampler->hold_for_runtime(
						     stage->sampler, &stage->processes, false);

	const struct runtime_capture *capture = sample->user->runtime;

	if (runtime_capture_is_of(capture, &process->instance) && capture->is_sound)
		vector_for_each(found, &capture->switches)
			if (found->from == last->sp)
				return (struct stack_view){ .bytes = capture->text.bytes +
								     found->offset,
							    .size = found->size,
							    .address = found->to };
	return (struct stack_view){ 0 };
}

bool runtimes_stage_read_allocator(struct source *source, const struct task *task,
				   const struct user_state *user, struct waiter_reader *reader,
				   struct walk *walk)
{
	struct runtimes_stage *stage = (struct runtimes_stage *)source;
	const struct runtime_process *process = find_interpreter(stage, task->pid);

	/* A guide has named a compiler's frames, but from memory that the thread may change. */
	if (!process || !process->is_read)
		return map_get_pointer(&stage->jits.by_pid, task->pid);
	if (reader)
		waiter_reader_add_frames(reader, &stage->interleaver, process, task->pid, task->tid,
					 user, walk);
	else if (walk->frames.count)
		interleaver_add_frames(&stage->interleaver, process, user, walk);
	return true;
}

static struct walk_guide *find_guide(void *context, const struct guide_request *request)
{
	return jits_find_guide(context, request);
}

struct guide_finder runtimes_stage_guides(struct source *source)
{
	struct runtimes_stage *stage = (struct runtimes_stage *)source;

	return stage ? (struct guide_finder){ .find = find_guide, .context = &stage->jits }
		     : (struct guide_finder){ 0 };
}

static void free_stage(struct source *source)
{
	struct runtimes_stage *stage = (struct runtimes_stage *)source;

	/* First, since the sampler's threads use the processes and builds. */
	source_free(stage->inner);
	jits_fini(&stage->jits);
	runtime_processes_fini(&stage->processes);
	vector_for_each(image, &stage->images)
		runtime_build_free(image->build);
	vector_fini(&stage->images);
	waiter_reader_fini(&stage->waiters);
	interleaver_fini(&stage->interleaver);
	event_queue_fini(&stage->notes);
	map_fini(&stage->told);
	free(stage);
}

struct source *runtimes_stage_new(struct source *inner, struct sampler *sampler,
				  struct tasks *tasks, const struct record_options *options)
{
	struct runtimes_stage *stage = xmalloc(sizeof *stage);
	struct catalog *catalog = image_store_catalog(tasks->images);

	*stage = (struct runtimes_stage){
		.source = { .next = next, .free = free_stage },
		.inner = inner,
		.sampler = sampler,
		.tasks = tasks,
		.options = options,
		.catalog = catalog,
		.purge_at = LEAST_PURGED_COUNT,
		.interleaver.images = tasks->images,
		.can_hold = sampler->hold_for_runtime && options->target.kind != TARGET_SYSTEM,
		.notes.catalog = catalog,
	};
	runtime_processes_init(&stage->processes);
	jits_init(&stage->jits, tasks, options, &stage->notes);
	return &stage->source;
}
