#include "record/stages/cpu_time.h"

#include "base/clock.h"
#include "base/text.h"
#include "libsample/event_queue.h"
#include "libsample/facts.h"
#include "record/system/cpu_time.h"
#include "record/system/machine.h"
#include "record/system/procfs.h"

/* A task's clock ends with it, so it is read often. */
#define READ_INTERVAL_NS (40 * NS_PER_MS)
#define SETTLE_INTERVAL_NS NS_PER_SECOND
/* Switch records come and go with the sampler's mode, so a longer run may hide a wait. */
#define LONGEST_RUN_NS (100 * NS_PER_MS)
#define TICK_LIMIT_NS (10 * NS_PER_MS)
/* The machine's figures count ticks, which only sample the time too. */
#define MACHINE_NOISE_NS (50 * NS_PER_MS)

enum {
	LEAST_GAP_DIVISOR = 100,
	READ_DUTY_DIVISOR = 500,
	MACHINE_GAP_DIVISOR = 50,
};

struct stage {
	struct source source;
	struct source *inner;
	struct tasks *tasks;
	const struct target *target;
	struct event_queue queue;

	counter_id clock; /* the counter whose periods are all the CPU time, or 0 */
	uint64_t period;
	uint64_t clock_total; /* as the sampler last gave it */
	struct map covered; /* by counter: the weight of its samples, and of what was given here */

	size_t cpu_count; /* of the machine, since the target need not share our affinity */
	bool is_on;
	bool has_paused;
	bool lists_other_tasks; /* than those that are sampled */
	bool lacks_switches;	/* as without perf events: nothing tells when a task last ran */
	uint64_t looked_at;
	uint64_t unclaimed_ns; /* that parents had gained at that look, though no child had ended */
	uint64_t machine_base;
	uint64_t time;
	uint64_t read_at;
	uint64_t settle_at;
	bool is_settling; /* at the end of this round, against `target_used` */
	uint64_t target_used;
};

/* An event with a modifier, such as cpu-clock:u, leaves time out on purpose. */
static bool has_modifier(const struct catalog *catalog, const struct counter *counter)
{
	return strchr(catalog_text(catalog, counter->name), ':');
}

static void find_clock(struct stage *stage)
{
	const struct catalog *catalog = stage->queue.catalog;

	for (counter_id id = 1; id < catalog->counters.count && !stage->clock; id++) {
		const struct counter *counter = catalog_counter(catalog, id);

		if (!counter_traits(counter)->is_periodic ||
		    !(counter->flags & COUNTER_IN_NANOSECONDS) || has_modifier(catalog, counter))
			continue;
		stage->clock = id;
		stage->period = counter->period ?: NS_PER_SECOND / MAX(counter->frequency, 1);
	}
}

static uint64_t gap_of(uint64_t measured, uint64_t covered, uint64_t slack)
{
	return measured > covered + slack + measured / LEAST_GAP_DIVISOR ? measured - covered : 0;
}

static uint64_t gap_of_process(const struct stage *stage, const struct process *process)
{
	const struct process_time *cpu = &process->cpu;

	return gap_of(cpu->used_ns - MIN(cpu->used_ns, cpu->skipped_ns),
		      cpu->covered_ns - cpu->skipped_ns, stage->period);
}

static void cover(struct stage *stage, const struct event *event)
{
	const struct sample *sample = &event->sample;
	struct thread *thread = tasks_find_thread(stage->tasks, event->task.tid);

	/* The machine's figures leave out the idle task. */
	if (event->task.pid || sample->counter != stage->clock)
		map_add(&stage->covered, sample->counter, sample->period);
	if (thread && sample->counter == stage->clock) {
		thread->cpu.covered_ns += sample->period;
		thread->process->cpu.covered_ns += sample->period;
		thread->process->cpu.sampled_ns += sample->period;
	}
}

static void give(struct stage *stage, struct task task, counter_id counter, uint64_t weight)
{
	if (!weight)
		return;
	map_add(&stage->covered, counter, weight);
	event_queue_add(&stage->queue, EVENT_SAMPLE, task)->sample =
		(struct sample){ .counter = counter, .period = weight, .end = STACK_NOT_SAMPLED };
}

/* `thread` is NULL for time that is known only of the process. */
static void give_time(struct stage *stage, struct process *process, struct thread *thread,
		      uint64_t nanoseconds)
{
	give(stage,
	     (struct task){ .pid = process->pid, .tid = thread ? thread->tid : process->pid },
	     stage->clock, nanoseconds);
	process->cpu.covered_ns += nanoseconds;
	if (thread)
		thread->cpu.covered_ns += nanoseconds;
}

static void give_to_target(struct stage *stage, counter_id counter, uint64_t weight)
{
	const uint32_t first = stage->target->tasks.count ? stage->target->tasks.items[0] : 0;
	const struct thread *thread = first ? tasks_find_thread(stage->tasks, first) : NULL;
	struct task task = { .pid = UINT32_MAX, .tid = UINT32_MAX };

	if (thread)
		task = (struct task){ .pid = thread->process->pid, .tid = first };
	else if (weight)
		task.comm = catalog_intern_text(stage->queue.catalog, "[unknown]");
	give(stage, task, counter, weight);
}

static bool follows_tasks(const struct stage *stage)
{
	return stage->clock && !stage->lists_other_tasks;
}

static bool is_sampled(const struct stage *stage, uint32_t tid)
{
	return stage->target->kind != TARGET_THREADS || id_list_has(&stage->target->tasks, tid);
}

/* Then its children's time, which it gets as it waits for them, is all from this recording. */
static bool has_whole_command(const struct stage *stage)
{
	return stage->target->kind == TARGET_COMMAND && !stage->has_paused;
}

/* What was used while sampling was off counts as covered. */
static void skip_to_now(struct stage *stage)
{
	const struct map_entry *entry;
	uint64_t used;

	for (size_t at = 0; (entry = map_next(&stage->tasks->threads, &at));) {
		struct thread *thread = map_entry_pointer(entry);

		if (cpu_time_of_thread(thread->process->pid, thread->tid, &used))
			thread->cpu = (struct thread_time){ .covered_ns = used,
							    .used_ns = used,
							    .ran_ns = used };
	}
	for (size_t at = 0; (entry = map_next(&stage->tasks->processes, &at));) {
		struct process *process = map_entry_pointer(entry);

		if (cpu_time_of_process(process->pid, &used))
			process->cpu =
				(struct process_time){ .covered_ns = used, .skipped_ns = used };
	}
}

typedef VECTOR(struct process *) process_list;

/* What the living have gained since the last look by waiting for children. */
static uint64_t read_reaped(struct stage *stage)
{
	const struct map_entry *entry;
	struct task_status status;
	uint64_t gained = 0;

	for (size_t at = 0; (entry = map_next(&stage->tasks->processes, &at));) {
		struct process *process = map_entry_pointer(entry);

		if (process->cpu.has_ended || !procfs_read_status(process->pid, 0, &status))
			continue;
		gained += status.reaped_ns - MIN(status.reaped_ns, process->cpu.reaped_ns);
		process->cpu.reaped_ns = status.reaped_ns;
	}
	return gained;
}

/* Its time, if it had enough for samples and still they missed most; else 0. */
static uint64_t unsampled_weight(const struct process_time *cpu)
{
	return cpu->used_ns >= TICK_LIMIT_NS && cpu->sampled_ns < cpu->used_ns / 2 ? cpu->used_ns
										   : 0;
}

/*
 * A process's clock ends with it, but its parent then gains all its time. What that adds to the
 * last look goes to the unsampled processes that ended, as far as they can have used it.
 */
static void add_last_moments(struct stage *stage, const process_list *ended)
{
	const uint64_t gained = read_reaped(stage), now = clock_now_ns();
	uint64_t rest = gained + stage->unclaimed_ns, weights = 0;

	vector_for_each(process, ended) {
		const struct process_time *cpu = &(*process)->cpu;

		rest -= MIN(rest, MAX(cpu->used_ns, cpu->covered_ns) + cpu->reaped_ns);
		weights += unsampled_weight(cpu);
	}
	vector_for_each(process, ended) {
		struct process_time *cpu = &(*process)->cpu;
		const double share = (double)unsampled_weight(cpu) / (double)MAX(weights, 1);
		const size_t cpus = MIN((*process)->thread_count, stage->cpu_count);

		cpu->used_ns +=
			MIN((uint64_t)(share * (double)rest), (now - stage->looked_at) * cpus);
	}
	/* A child may be reaped between the reading of its clock and that of its parent's gain. */
	stage->unclaimed_ns = ended->count ? 0 : gained;
}

/* `late_ns` is how long they may have run since sampling stopped. */
static void read_processes(struct stage *stage, uint64_t late_ns)
{
	CLEANUP(vector_fini) process_list ended = { 0 };
	const uint64_t began = clock_now_ns();
	const struct map_entry *entry;
	uint64_t used;

	for (size_t at = 0; (entry = map_next(&stage->tasks->processes, &at));) {
		struct process *process = map_entry_pointer(entry);
		struct process_time *cpu = &process->cpu;

		if (cpu->has_ended)
			continue;
		cpu->has_ended = !cpu_time_of_process(process->pid, &used);
		if (!cpu->has_ended)
			cpu->used_ns = used - MIN(used, late_ns * MIN(process->thread_count,
								      stage->cpu_count));
		else if (stage->target->kind != TARGET_THREADS)
			vector_push(&ended, process);
	}
	if (stage->lacks_switches && has_whole_command(stage))
		add_last_moments(stage, &ended);
	stage->looked_at = began;
	vector_for_each(process, &ended)
		give_time(stage, *process, NULL, gap_of_process(stage, *process));
}

/* A thread's figure takes a file to read, so only those of processes with a gap are read. */
static void read_threads(struct stage *stage)
{
	const struct map_entry *entry;

	for (size_t at = 0; (entry = map_next(&stage->tasks->threads, &at));) {
		struct thread *thread = map_entry_pointer(entry);

		if (!thread->has_exited && is_sampled(stage, thread->tid) &&
		    gap_of_process(stage, thread->process))
			cpu_time_of_thread(thread->process->pid, thread->tid, &thread->cpu.used_ns);
	}
}

static void settle_tasks(struct stage *stage)
{
	CLEANUP(map_fini) struct map gaps = { 0 }; /* by pid */
	const struct map_entry *entry;

	for (size_t at = 0; (entry = map_next(&stage->tasks->processes, &at));)
		map_set(&gaps, entry->key, gap_of_process(stage, map_entry_pointer(entry)));
	for (size_t at = 0; gaps.count && (entry = map_next(&stage->tasks->threads, &at));) {
		struct thread *thread = map_entry_pointer(entry);
		const uint32_t pid = thread->process->pid;
		const uint64_t gap = map_get(&gaps, pid);
		const uint64_t used = thread->cpu.used_ns;
		const uint64_t share = MIN(gap, used - MIN(used, thread->cpu.covered_ns));

		if (!is_sampled(stage, thread->tid))
			continue;
		give_time(stage, thread->process, thread, share);
		map_set(&gaps, pid, gap - share);
	}
	/* The rest is of threads that have exited, or of a tick that a thread's figure lacks. */
	for (size_t at = 0;
	     stage->target->kind != TARGET_THREADS && (entry = map_next(&gaps, &at));)
		if (!stage->is_on || entry->value > TICK_LIMIT_NS)
			give_time(stage, tasks_find_process(stage->tasks, (uint32_t)entry->key),
				  NULL, entry->value);
}

static bool watches_cpus(const struct stage *stage)
{
	return stage->target->kind == TARGET_SYSTEM && !stage->target->cgroup;
}

/* The time that the target as a whole has used while sampling was on, or less. */
static uint64_t measure_target(const struct stage *stage)
{
	if (watches_cpus(stage)) {
		const int64_t busy =
			(int64_t)(cpu_time_of_machine(&stage->target->cpus) - stage->machine_base);

		return (uint64_t)MAX(busy, 0);
	}
	if (!has_whole_command(stage))
		return stage->clock_total;

	const struct cpu_usage usage = cpu_time_of_family(stage->target->tasks.items[0]);

	return usage.user_ns + usage.kernel_ns;
}

static void settle(struct stage *stage, uint64_t used)
{
	if (!stage->clock)
		return;
	if (follows_tasks(stage))
		settle_tasks(stage);

	const uint64_t slack = watches_cpus(stage) ? MACHINE_NOISE_NS + used / MACHINE_GAP_DIVISOR
			       : stage->is_on	   ? TICK_LIMIT_NS + stage->period
						   : stage->period;

	give_to_target(stage, stage->clock,
		       gap_of(used, map_get(&stage->covered, stage->clock), slack));
}

/* An ordinary user's cycles leave out the kernel, whose share of the time is known. */
static double kernel_factor(const struct stage *stage, const struct counter *counter)
{
	const char *name = catalog_text(stage->queue.catalog, counter->name);
	struct cpu_usage sum = { 0 };

	if (!(counter->flags & COUNTER_NO_KERNEL) ||
	    (!text_equal(name, "cycles") && !text_equal(name, "cpu-cycles")))
		return 1;
	vector_for_each(task, &stage->target->tasks) {
		const struct cpu_usage usage = cpu_time_of_family(*task);

		sum.user_ns += usage.user_ns;
		sum.kernel_ns += usage.kernel_ns;
	}
	return sum.user_ns ? 1 + (double)sum.kernel_ns / (double)sum.user_ns : 1;
}

static void take_total(struct stage *stage, const struct counter_total *total)
{
	const struct counter *counter = catalog_counter(stage->queue.catalog, total->counter);
	const double value = (double)total->value * kernel_factor(stage, counter);

	if (total->counter == stage->clock)
		stage->clock_total = total->value;
	else if (!(counter->flags & COUNTER_IN_NANOSECONDS))
		give_to_target(
			stage, total->counter,
			gap_of((uint64_t)value, map_get(&stage->covered, total->counter), 0));
}

/* For how long the target may have run on since sampling stopped, while the rings were emptied. */
static uint64_t find_lateness(const struct stage *stage, uint64_t stopped_at)
{
	struct task_status status;

	if (stage->target->kind == TARGET_COMMAND &&
	    procfs_read_status(stage->target->tasks.items[0], 0, &status) && status.state == 'Z')
		return 0;
	return clock_now_ns() - stopped_at;
}

static void change_sampling(struct stage *stage, const struct sampling_change *change)
{
	const uint64_t machine =
		watches_cpus(stage) ? cpu_time_of_machine(&stage->target->cpus) : 0;

	stage->is_on = change->is_on;
	if (change->is_on) {
		find_clock(stage);
		stage->has_paused = stage->has_paused || !change->is_from_exec;
		stage->machine_base = machine - stage->machine_base;
		stage->settle_at = change->since + SETTLE_INTERVAL_NS;
		if (follows_tasks(stage) && !has_whole_command(stage))
			skip_to_now(stage);
		return;
	}

	const uint64_t used = measure_target(stage), late = find_lateness(stage, change->since);

	if (follows_tasks(stage)) {
		read_processes(stage, late);
		read_threads(stage);
	}

	const uint64_t doubt = has_whole_command(stage) ? MIN(used, late * stage->cpu_count) : 0;

	/* The sampler's own total stopped in time, but lacks the exits of tasks. */
	settle(stage, MAX(used - doubt, MIN(used, doubt ? stage->clock_total : 0)));
	stage->is_settling = false;
	stage->machine_base = machine - stage->machine_base;
	stage->has_paused = true;
}

static void follow_run(struct stage *stage, const struct event *event)
{
	struct thread *thread = tasks_find_thread(stage->tasks, event->task.tid);

	if (!thread || !follows_tasks(stage))
		return;

	struct thread_time *cpu = &thread->cpu;

	if (event->kind != EVENT_SWITCH_IN && event->time - cpu->running_since <= LONGEST_RUN_NS)
		cpu->ran_ns += event->time - cpu->running_since;
	cpu->running_since = event->kind == EVENT_SWITCH_IN ? event->time : 0;
	if (event->kind == EVENT_EXIT && stage->is_on)
		give_time(stage, thread->process, thread,
			  gap_of(MAX(cpu->ran_ns, cpu->used_ns), cpu->covered_ns, 0));
}

static void follow(struct stage *stage, const struct event *event)
{
	switch (event->kind) {
	case EVENT_SAMPLE:
		cover(stage, event);
		break;
	case EVENT_SWITCH_IN:
	case EVENT_SWITCH_OUT:
	case EVENT_EXIT:
		follow_run(stage, event);
		break;
	case EVENT_SAMPLING:
		change_sampling(stage, &event->sampling);
		break;
	case EVENT_TOTAL:
		take_total(stage, &event->total);
		break;
	case EVENT_FACT:
		stage->lists_other_tasks |= text_equal(event->fact.key, FACT_WHOLE_SYSTEM);
		if (text_equal(event->fact.key, FACT_SAMPLER))
			stage->lacks_switches = text_equal(event->fact.text, SAMPLER_NAME_PRELOAD);
		break;
	default:
		break;
	}
}

/* A figure is compared only after a further round, when all the samples of its time have come. */
static void end_round(struct stage *stage)
{
	const uint64_t now = clock_now_ns();

	if (stage->is_settling)
		settle(stage, stage->target_used);
	stage->is_settling = now >= stage->settle_at;
	if (stage->is_settling) {
		stage->settle_at = now + SETTLE_INTERVAL_NS;
		stage->target_used = measure_target(stage);
	}
	/* A lone thread needs no look in between, since all of the target's time is its own. */
	if (follows_tasks(stage) &&
	    (stage->is_settling || (now >= stage->read_at && stage->tasks->threads.count > 1))) {
		const uint64_t used = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);

		read_processes(stage, 0);
		read_threads(stage);

		/* Not the time that passed, or one preemption would stop the reading for long. */
		const uint64_t cost = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - used;

		stage->read_at = now + MAX(READ_INTERVAL_NS,
					   MIN(READ_DUTY_DIVISOR * cost, SETTLE_INTERVAL_NS));
	}
}

static enum pull next(struct source *source, struct event *event, struct error *error)
{
	struct stage *stage = (struct stage *)source;

	for (;;) {
		enum pull pull = event_queue_pull(&stage->queue, stage->time, event);

		if (pull != PULL_END)
			return pull;
		pull = source_next(stage->inner, event, error);
		if (pull == PULL_EVENT) {
			stage->time = event->time;
			follow(stage, event);
		}
		if (pull != PULL_WAIT || !stage->is_on)
			return pull;
		end_round(stage);
		event_queue_end_with_wait(&stage->queue, event->due);
	}
}

static void free_stage(struct source *source)
{
	struct stage *stage = (struct stage *)source;

	source_free(stage->inner);
	event_queue_fini(&stage->queue);
	map_fini(&stage->covered);
	free(stage);
}

struct source *cpu_time_stage_new(struct source *inner, struct tasks *tasks,
				  const struct target *target, struct catalog *catalog)
{
	struct stage *stage = xmalloc(sizeof *stage);
	CLEANUP(vector_fini) id_list cpus = { 0 };

	machine_list_cpus(&cpus);
	*stage = (struct stage){ .source = { .next = next, .free = free_stage },
				 .inner = inner,
				 .tasks = tasks,
				 .target = target,
				 .cpu_count = cpus.count,
				 .queue.catalog = catalog };
	return &stage->source;
}
