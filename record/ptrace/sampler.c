#include "record/ptrace/sampler.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "libsample/facts.h"
#include "record/machine.h"
#include "record/procfs.h"
#include "record/ptrace/family.h"
#include "record/ptrace/tracee.h"
#include "record/waiting/counter.h"

#include <poll.h>

enum {
	HIGHEST_FREQUENCY = 10000 /* a stop takes about half of that period */
};

struct ptrace_sampler {
	struct sampler base;
	struct family family;
	struct event_queue queue;
	bool finished;

	counter_id running;
	counter_id waiting; /* or 0 */
	uint64_t period_ns;
	uint32_t dump_size;
	uint64_t last_tick;
	uint64_t next_tick;

	/* What the queued sample points to. */
	struct user_state state;
	uint64_t pc;
	struct buffer dump;
};

/* 0 where the kernel keeps no exact figure. */
static uint64_t read_cpu_time(struct task task)
{
	int64_t nanoseconds;

	return file_read_number(procfs_path(task.pid, task.tid, "schedstat").text, &nanoseconds)
		       ? (uint64_t)nanoseconds
		       : 0;
}

static void queue_sample(struct ptrace_sampler *sampler, const struct traced_thread *thread,
			 uint64_t count)
{
	const uint32_t tid = thread->task.tid;

	if (!tracee_read_registers(tid, &sampler->state))
		return;
	if (sampler->dump_size)
		tracee_read_stack(tid, &sampler->state, sampler->dump_size, &sampler->dump);
	family_update_code(&sampler->family, thread, &sampler->state);
	sampler->pc = sampler->state.registers.value[arch_by_id(sampler->state.arch)->pc];

	struct event *event = event_queue_add(&sampler->queue, EVENT_SAMPLE, thread->task);

	event->cpu = thread->cpu;
	event->sample = (struct sample){ sampler->running, count, count * sampler->period_ns,
					 .user_chain = { &sampler->pc, 1 },
					 .user = sampler->dump_size ? &sampler->state : NULL };
}

/* A runnable thread may only have been waiting for a CPU, so weigh it by the time that it got. */
static void sample_stopped(struct ptrace_sampler *sampler, struct traced_thread *thread)
{
	const uint64_t cpu_ns = read_cpu_time(thread->task);
	const uint64_t ran =
		MIN(thread->runnable_ns, cpu_ns ? cpu_ns - thread->cpu_ns : UINT64_MAX);
	const uint64_t count = (thread->unspent_ns + ran) / sampler->period_ns;

	if (count)
		queue_sample(sampler, thread, count);
	family_resume(thread);
	if (sampler->waiting && thread->runnable_ns > ran)
		event_queue_add(&sampler->queue, EVENT_SAMPLE, thread->task)->sample =
			waiting_at_last_stack(sampler->waiting, thread->runnable_ns - ran);
	thread->unspent_ns = (thread->unspent_ns + ran) % sampler->period_ns;
	thread->runnable_ns = 0;
	thread->cpu_ns = cpu_ns;
}

static void look_at(struct ptrace_sampler *sampler, struct traced_thread *thread, uint64_t elapsed)
{
	struct task_status status;

	if (thread->before_exec || !procfs_read_status(thread->task.pid, thread->task.tid, &status))
		return;

	const string_id comm = catalog_intern_text(sampler->queue.catalog, status.comm);
	const bool blocked = status.state != 'R' && !thread->interrupted;

	if (comm != thread->task.comm) {
		thread->task.comm = comm;
		event_queue_add(&sampler->queue, EVENT_RENAME, thread->task);
	}
	if (sampler->waiting && blocked)
		family_update_code(&sampler->family, thread, NULL);
	if (sampler->waiting && blocked != thread->blocked)
		event_queue_add(&sampler->queue, blocked ? EVENT_SWITCH_OUT : EVENT_SWITCH_IN,
				thread->task);
	thread->blocked = blocked;
	if (blocked)
		return;
	thread->cpu = status.cpu;
	thread->runnable_ns += elapsed;
	family_interrupt(thread);
}

static void tick(struct ptrace_sampler *sampler, uint64_t now)
{
	const struct map_entry *entry;

	for (size_t position = 0; (entry = map_next(&sampler->family.threads, &position));)
		look_at(sampler, map_entry_pointer(entry), now - sampler->last_tick);
	sampler->last_tick = now;

	/* With very many threads, leave half of the time to them. */
	const uint64_t after = clock_now_ns();

	sampler->next_tick = MAX(sampler->next_tick + sampler->period_ns,
				 after + MAX(after - now, sampler->period_ns / 2));
}

static enum pull next(struct source *source, struct event *event, struct error *error)
{
	struct ptrace_sampler *sampler = (struct ptrace_sampler *)source;
	struct traced_thread *thread;

	(void)error;
	while (event_queue_is_empty(&sampler->queue)) {
		if (sampler->finished)
			return PULL_END;

		const enum family_news news = family_attend(&sampler->family, 0, &thread);
		const uint64_t now = clock_now_ns();

		if (news == FAMILY_STOPPED) {
			sample_stopped(sampler, thread);
		} else if (sampler->base.enabled && now >= sampler->next_tick) {
			tick(sampler, now);
			return PULL_WAIT; /* however busy we are, the caller gets its turn */
		} else if (news == FAMILY_QUIET) {
			return PULL_WAIT;
		}
	}
	event_queue_take(&sampler->queue, clock_now_ns(), event);
	return PULL_EVENT;
}

static void apply(struct sampler *base, enum sampling sampling)
{
	struct ptrace_sampler *sampler = (struct ptrace_sampler *)base;

	(void)sampling;
	sampler->last_tick = clock_now_ns();
	sampler->next_tick = sampler->last_tick + sampler->period_ns;
}

/* Each stop sends SIGCHLD, which makes `wake_fd` readable. */
static bool wait_for_tick(struct sampler *base, int wake_fd, uint64_t timeout_ns)
{
	const struct ptrace_sampler *sampler = (struct ptrace_sampler *)base;
	const uint64_t now = clock_now_ns();

	if (base->enabled)
		timeout_ns = MIN(timeout_ns, sampler->next_tick - MIN(sampler->next_tick, now));
	return sampler_poll(&(struct pollfd){ wake_fd, POLLIN }, 1,
			    event_queue_is_empty(&sampler->queue) ? timeout_ns : 0);
}

static bool visit(struct sampler *base, uint32_t tid, void (*read)(void *context), void *context)
{
	struct family *family = &((struct ptrace_sampler *)base)->family;
	struct traced_thread *thread = map_get_pointer(&family->threads, tid);

	if (!thread || thread->interrupted)
		return false;
	family_interrupt(thread);
	if (!thread->interrupted || family_attend(family, tid, &thread) != FAMILY_STOPPED)
		return false;
	read(context);
	family_resume(thread);
	return true;
}

static void finish(struct sampler *base)
{
	struct ptrace_sampler *sampler = (struct ptrace_sampler *)base;

	if (!sampler->finished)
		family_release(&sampler->family);
	sampler->finished = true;
}

static void free_sampler(struct source *source)
{
	struct ptrace_sampler *sampler = (struct ptrace_sampler *)source;

	finish(&sampler->base);
	family_fini(&sampler->family);
	event_queue_fini(&sampler->queue);
	buffer_fini(&sampler->dump);
	free(sampler);
}

static bool choose_period(const struct record_options *options, uint64_t *period_ns,
			  struct error *error)
{
	const uint32_t frequency = options->frequency == FREQUENCY_HIGHEST ? HIGHEST_FREQUENCY
				   : options->frequency			   ? options->frequency
									   : DEFAULT_FREQUENCY;

	*period_ns = options->period ? options->period : NS_PER_SECOND / frequency;
	if (*period_ns >= NS_PER_SECOND / HIGHEST_FREQUENCY)
		return true;
	error_set(error, "the ptrace sampler takes at most %d samples a second", HIGHEST_FREQUENCY);
	return error_remedy(error, "use a lower -F");
}

static bool check_options(const struct record_options *options, struct error *error)
{
	bool timer_only = !options->trace_groups.count;

	vector_for_each(name, &options->events)
		timer_only = timer_only &&
			     (text_equal(*name, "cpu-clock") || text_equal(*name, "cpu-clock:u"));
	if (!machine_kernel_arch())
		error_set(error, "the ptrace sampler does not know this architecture");
	else if (options->target.kind == TARGET_SYSTEM)
		error_set(error, "the ptrace sampler cannot watch whole CPUs");
	else if (!timer_only)
		error_set(error, "the ptrace sampler has no event but cpu-clock");
	else
		return true;
	return error_remedy(error, "use --sampler perf");
}

static void add_counters(struct ptrace_sampler *sampler, const struct record_options *options,
			 struct catalog *catalog)
{
	/* With no kernel to follow the frame pointers, the walker does. */
	const enum call_graph call_graph =
		options->call_graph == CALL_GRAPH_FP ? CALL_GRAPH_AUTO : options->call_graph;
	const struct counter waiting = waiting_counter(catalog, options->call_graph);
	const struct counter running = {
		.name = catalog_intern_text(catalog, "cpu-clock"),
		.period = sampler->period_ns,
		.frequency = options->period ? 0 : (uint32_t)(NS_PER_SECOND / sampler->period_ns),
		.flags = COUNTER_IN_NANOSECONDS,
		.call_graph = call_graph,
	};

	sampler->running = catalog_intern_counter(catalog, &running);
	sampler->waiting = options->off_cpu ? catalog_intern_counter(catalog, &waiting) : 0;
	if (call_graph != CALL_GRAPH_NONE)
		sampler->dump_size = options->dump_size ? options->dump_size : DUMP_SIZE_LIMIT;
}

struct sampler *ptrace_sampler_new(const struct record_options *options, struct command *command,
				   struct catalog *catalog, struct error *error)
{
	uint64_t period_ns;

	if (!check_options(options, error) || !choose_period(options, &period_ns, error))
		return NULL;

	struct ptrace_sampler *sampler = xmalloc(sizeof *sampler);

	*sampler = (struct ptrace_sampler){
		.base = { { next, free_sampler },
			  apply,
			  wait_for_tick,
			  .finish = finish,
			  .visit = visit },
		.family = { command, &sampler->queue },
		.queue.catalog = catalog,
		.period_ns = period_ns,
	};
	add_counters(sampler, options, catalog);
	event_queue_add_text(&sampler->queue, FACT_SAMPLER, "ptrace");
	event_queue_add_note(
		&sampler->queue,
		"sampling with ptrace, which stops each running thread for a moment; it "
		"sees no kernel frames, and counts a system call's time in its caller");
	vector_for_each(task, &options->target.tasks)
		if (options->target.kind == TARGET_THREADS
			    ? !family_add_thread(&sampler->family, *task, error)
			    : !family_add_process(&sampler->family, *task, error)) {
			free_sampler(&sampler->base.source);
			return NULL;
		}
	return &sampler->base;
}
