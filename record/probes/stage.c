/* Keeps the target's hits, sums its calls, and says when either may have been missed. */
#include "base/clock.h"
#include "base/text.h"
#include "record/probes/repeats.h"
#include "record/probes/state.h"
#include "record/system/machine.h"

#include <unistd.h>

/* With the output's own delay, a cgrec that is killed loses about a second. */
#define FLUSH_INTERVAL_NS (500 * NS_PER_MS)
#define KERNEL_POLL_NS (5 * NS_PER_MS)

enum {
	PENDING_EDGE_LIMIT = 128 * 1024
};

struct stage {
	struct source source;
	struct source *inner;
	struct probes *probes;
	struct catalog *catalog;
	struct image_store *images;
	struct tasks *tasks;
	image_id subject_image;
	struct repeats repeats;

	struct edges edges;
	bool is_flushing;
	uint64_t flush_due;
	uint64_t losses_told;

	struct map starting; /* the processes whose next mapping is their program */
	uint32_t subject_starts;
	bool is_misplaced;
	id_list cpus; /* online at the last look, while counts are taken CPU by CPU */
	uint64_t time;
	enum pull ending; /* what to return once the queue and the sums are out */
	uint64_t due;	  /* what came with a PULL_WAIT */
};

static bool is_subject(const struct stage *stage, image_id image)
{
	return image && (image == stage->subject_image ||
			 catalog_image(stage->catalog, image)->path ==
				 catalog_image(stage->catalog, stage->subject_image)->path);
}

static void check_breakpoints(struct stage *stage, const struct mapping *mapping)
{
	const struct map_entry *entry;

	for (size_t at = 0; (entry = map_next(&stage->probes->traps.breakpoint_offsets, &at));) {
		const uint64_t distance = entry->value - 1 - mapping->offset;

		if (stage->is_misplaced || distance >= mapping->length ||
		    mapping->start + distance == entry->key)
			continue;
		stage->is_misplaced = true;
		probes_add_loss(stage->probes, 0);
		event_queue_add_urgent_note(
			&stage->probes->queue,
			"a process has %s at another address, which the hardware "
			"breakpoints miss; run cgrec with sudo",
			mapping->path);
	}
}

static void follow(struct stage *stage, struct event *event)
{
	if (stage->probes->options->target.kind == TARGET_COMMAND)
		live_tasks_follow(&stage->probes->live_tasks, event);
	if (event->kind == EVENT_EXEC)
		map_set(&stage->starting, event->task.pid, true);
	if (event->kind != EVENT_MAP || event->mapping.in_kernel)
		return;
	if (is_subject(stage, event->mapping.image)) {
		stage->subject_starts += (uint32_t)map_get(&stage->starting, event->task.pid);
		check_breakpoints(stage, &event->mapping);
	}
	map_set(&stage->starting, event->task.pid, 0);
}

/* The side records come from the target alone, so its tasks are those that they have named. */
static const struct thread *find_target_thread(struct stage *stage, const struct task *task)
{
	const struct target *target = &stage->probes->options->target;

	if (target->kind == TARGET_SYSTEM)
		return tasks_thread(stage->tasks, task);
	if (target->kind == TARGET_THREADS && !id_list_has(&target->tasks, task->tid))
		return NULL;
	return map_get_pointer(&stage->tasks->threads, task->tid);
}

static struct frame locate(const struct thread *thread, uint64_t address, uint32_t flags)
{
	const struct region *region = space_find(thread->process->space, address);

	if (!region)
		return (struct frame){ 0 };
	return (struct frame){ region_offset(region, address), region->image, .flags = flags };
}

/* A breakpoint stays at its address in a process that has gone on to run another program. */
static bool is_stray(const struct stage *stage, const struct thread *thread,
		     const struct sample *sample)
{
	const struct map *offsets = &stage->probes->traps.breakpoint_offsets;

	if (!offsets->count || sample->kernel_chain.count || !sample->user_chain.count)
		return false;

	const uint64_t pc = sample->user_chain.addresses[0];
	const struct frame frame = locate(thread, pc, 0);

	return !is_subject(stage, frame.image) || map_get(offsets, pc) != frame.offset + 1;
}

static bool is_from_preemption(struct stage *stage, const struct event *hit)
{
	const uint64_t address = stage->probes->traps.preemption_address;
	const struct user_state *user = hit->sample.user;

	if (!address || !user || hit->sample.kernel_chain.count)
		return false;
	if (user->registers.value[arch_by_id(user->arch)->pc] != address)
		return repeats_is_repeat(&stage->repeats, hit);
	repeats_note_preemption(&stage->repeats, hit);
	return true;
}

static struct frame find_caller(const struct thread *thread, const struct user_state *user)
{
	const struct arch *arch = arch_by_id(user->arch);
	struct cursor stack = cursor_over(user->dump, user->dump_size);
	const uint64_t address = arch_entry_return_address(arch, &user->registers, stack);

	if (arch->has_thumb && (address & 1))
		return locate(thread, address - 1, FRAME_IS_RETURN | FRAME_IS_THUMB);
	return locate(thread, address, FRAME_IS_RETURN);
}

static void count_hit(struct stage *stage, const struct thread *thread, const struct event *event)
{
	const struct sample *sample = &event->sample;
	struct counted_edge edge = { .counter = sample->counter,
				     .pid = event->task.pid,
				     .comm = tasks_comm(stage->tasks, &event->task) };

	if (sample->user_chain.count)
		edge.callee = locate(thread, sample->user_chain.addresses[0], 0);
	if (sample->user)
		edge.caller = find_caller(thread, sample->user);
	edges_add(&stage->edges, &edge, 1);
}

/* False if the event is swallowed. */
static bool admit(struct stage *stage, struct event *event)
{
	stage->time = event->time;
	if (event->kind == EVENT_LOSS && event->loss.cause == LOSS_RING_FULL &&
	    probes_need_perf(stage->probes))
		event->loss.cause = LOSS_TRACE_OVERRUN;
	if (event->kind != EVENT_SAMPLE) {
		follow(stage, event);
		return true;
	}

	const enum counter_kind kind = catalog_counter(stage->catalog, event->sample.counter)->kind;

	if (kind != COUNTER_PROBE && kind != COUNTER_CALLS)
		return true;

	const struct thread *thread = find_target_thread(stage, &event->task);

	if (!thread || is_stray(stage, thread, &event->sample) || is_from_preemption(stage, event))
		return false;
	if (kind == COUNTER_CALLS)
		count_hit(stage, thread, event);
	return kind == COUNTER_PROBE;
}

static bool counts_by_cpu(const struct probes *probes)
{
	vector_for_each(request, &probes->traps.requests)
		if (request->scope == REQUEST_EVERY_CPU ||
		    probes->options->target.kind == TARGET_SYSTEM)
			return true;
	return probes->kernel_calls;
}

/* Nothing watches a CPU in its first moments. */
static void check_cpus(struct stage *stage)
{
	CLEANUP(vector_fini) id_list before = stage->cpus;

	stage->cpus = (id_list){ 0 };
	machine_list_cpus(&stage->cpus);
	vector_for_each(cpu, &stage->cpus) {
		if (id_list_has(&before, *cpu))
			continue;
		probes_add_loss(stage->probes, 0);
		event_queue_add_urgent_note(
			&stage->probes->queue,
			"CPU %u came online, and calls on it may be missing; keep "
			"it online, or offline, throughout",
			*cpu);
		vector_fini(&stage->cpus);
		stage->cpus = (id_list){ 0 };
		return;
	}
}

static void flush(struct stage *stage)
{
	struct probes *probes = stage->probes;
	uint64_t lost = probes->kernel_calls ? kernel_calls_lost(probes->kernel_calls) : 0;

	if (probes->preload) {
		preload_collect(probes->preload, stage->images, probes->calls, &stage->edges);
		lost += preload_lost_calls(probes->preload);
	}
	if (stage->cpus.count)
		check_cpus(stage);
	if (lost > stage->losses_told)
		probes_add_loss(probes, lost - stage->losses_told);
	stage->losses_told = lost;
	stage->is_flushing = true;
}

static void poll_counts(struct stage *stage)
{
	struct probes *probes = stage->probes;
	const uint64_t now = clock_now_ns();

	if (probes->preload)
		preload_follow_files(probes->preload, stage->images);
	if (probes->kernel_calls)
		kernel_calls_collect(probes->kernel_calls, stage->tasks, &stage->edges);
	if (now < stage->flush_due && stage->edges.calls.count < PENDING_EDGE_LIMIT)
		return;
	stage->flush_due = now + FLUSH_INTERVAL_NS;
	flush(stage);
}

static void finish_counts(struct stage *stage)
{
	struct probes *probes = stage->probes;

	if (probes->command_ended_at && probes_have_live_tasks(probes)) {
		probes_add_loss(probes, 0);
		event_queue_add_urgent_note(
			&probes->queue,
			"a process that the command started still runs, and its later "
			"calls are not counted; make the command wait for it");
	}
	if (probes->kernel_calls) {
		kernel_calls_stop(probes->kernel_calls);
		kernel_calls_collect(probes->kernel_calls, stage->tasks, &stage->edges);
	}
	flush(stage);
	if (!probes->preload || !probes->watched.count ||
	    preload_subject_starts(probes->preload) >= stage->subject_starts)
		return;
	probes_add_loss(probes, 0);
	event_queue_add_urgent_note(
		&probes->queue,
		"%u of the %u runs of %s were not counted: the counting library did "
		"not load, as after a change of environment or user, or was not allowed "
		"to change code",
		stage->subject_starts - preload_subject_starts(probes->preload),
		stage->subject_starts, text_base_name(probes->subject.real_path));
}

static enum pull stage_next(struct source *source, struct event *event, struct error *error)
{
	struct stage *stage = (struct stage *)source;

	for (;;) {
		if (event_queue_take(&stage->probes->queue, stage->time, event))
			return PULL_EVENT;
		if (stage->is_flushing) {
			stage->is_flushing = edges_take(&stage->edges, stage->catalog, event);
			event->time = stage->time;
			if (stage->is_flushing)
				return PULL_EVENT;
		}
		if (stage->ending == PULL_END)
			return PULL_END;
		if (stage->ending == PULL_WAIT) {
			stage->ending = PULL_EVENT;
			event->due = stage->due;
			if (stage->probes->kernel_calls)
				source_pull_again_by(event, clock_now_ns() + KERNEL_POLL_NS);
			return PULL_WAIT;
		}

		const enum pull pull = source_next(stage->inner, event, error);

		if (pull == PULL_FAILED || (pull == PULL_EVENT && admit(stage, event)))
			return pull;
		if (pull == PULL_WAIT) {
			stage->due = event->due;
			poll_counts(stage);
		} else if (pull == PULL_END) {
			finish_counts(stage);
		}
		stage->ending = pull;
	}
}

static void stage_free(struct source *source)
{
	struct stage *stage = (struct stage *)source;

	source_free(stage->inner);
	edges_fini(&stage->edges);
	repeats_fini(&stage->repeats);
	vector_fini(&stage->cpus);
	map_fini(&stage->starting);
	free(stage);
}

static void watch_subject(struct stage *stage)
{
	const struct probes *probes = stage->probes;
	const struct subject *subject = &probes->subject;
	const char *build_id = binary_file(subject->binary)->build_id;
	struct mapping mapping = { .path = subject->real_path,
				   .build_id = *build_id ? build_id : NULL,
				   .device = subject->status.st_dev,
				   .inode = subject->status.st_ino };

	image_store_preload(stage->images, subject->path);
	image_store_identify(stage->images, (uint32_t)getpid(), &mapping);
	stage->subject_image = mapping.image;
	vector_for_each(function, &probes->watched)
		edges_add(
			&stage->edges,
			&(struct counted_edge){ .callee = { function->file_offset, mapping.image },
						.counter = probes->calls,
						.pid = UINT32_MAX },
			0);
}

struct source *probes_stage_new(struct probes *probes, struct source *inner, struct tasks *tasks,
				struct error *error)
{
	struct stage *stage = xmalloc(sizeof *stage);

	*stage = (struct stage){
		.source = { stage_next, stage_free },
		.inner = inner,
		.probes = probes,
		.catalog = probes->queue.catalog,
		.images = tasks->images,
		.tasks = tasks,
		.flush_due = clock_now_ns() + FLUSH_INTERVAL_NS,
		.ending = PULL_EVENT,
	};
	if (counts_by_cpu(probes))
		machine_list_cpus(&stage->cpus);
	if (probes->subject.binary)
		watch_subject(stage);
	if (!probes->kernel_calls)
		return &stage->source;
	if (kernel_calls_start(probes->kernel_calls, &probes->options->target, tasks->images,
			       &stage->edges, error))
		return &stage->source;
	stage_free(&stage->source);
	return NULL;
}
