#include "record/preload/sampler.h"

#include "arch/host.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "libsample/facts.h"
#include "record/preload/family.h"
#include "record/preload/launch.h"
#include "record/preload/reader.h"
#include "record/system/machine.h"
#include "record/system/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>

#define ROUND_NS (20 * NS_PER_MS)
/* While the pool fills fast, or new threads must be found soon. */
#define QUICK_ROUND_NS (2 * NS_PER_MS)
#define LONGEST_REST_NS (100 * NS_PER_MS)

enum {
	POOL_SIZE_PER_CPU = 4 * 1024 * 1024,
	SMALLEST_POOL_CPUS = 4,
	DEEPEST_DUMP = 8 * 1024 * 1024,
	/* Reading /proc gets about this part of the time at most. */
	PROC_TIME_SHARE = 20,
};

struct preload_sampler {
	struct sampler base;
	const struct record_options *options;
	struct command *command;
	struct event_queue queue;
	struct launch launch;
	struct pool_reader reader;
	struct family family;
	counter_id counter;
	uint64_t interval_ns;
	bool has_dumps;
	bool has_command;
	bool is_finishing;
	bool is_finished;

	/* A round takes the records, gives those up to `cutoff` in order, then looks at /proc. */
	record_list records;
	size_t given;
	bool is_in_round;
	bool has_caught_up; /* however busy we are, the caller gets its turn */
	uint64_t cutoff;
	uint64_t time;
	uint64_t rest_until; /* a pull before this begins no round */
	uint64_t next_round; /* and by this we ask for one */
	uint64_t next_look;

	/* What the queued sample points to. */
	struct user_state state;
	uint64_t pc;
};

static uint32_t current_epoch(const struct preload_sampler *sampler, uint32_t pid)
{
	return __atomic_load_n(pool_epoch(sampler->reader.pool, pid), __ATOMIC_SEQ_CST);
}

/* False if the process is gone, or its epoch ended meanwhile. */
static bool read_maps(const struct preload_sampler *sampler, struct task task,
		      struct taken_record *maps)
{
	*maps = (struct taken_record){ .header = { .kind = POOL_MAPS,
						   .pid = task.pid,
						   .tid = task.tid,
						   .epoch = current_epoch(sampler, task.pid) } };
	maps->header.time = clock_now_ns();
	if ((procfs_read_code_map(task, &maps->body) ||
	     procfs_read_code_map((struct task){ .pid = task.pid }, &maps->body)) &&
	    maps->header.epoch == current_epoch(sampler, task.pid)) {
		pool_end_maps(&maps->header, clock_now_ns());
		return true;
	}
	buffer_fini(&maps->body);
	return false;
}

static void use_maps(struct preload_sampler *sampler, struct member *member,
		     struct taken_record *maps)
{
	if (procfs_keep_code_lines(&maps->body))
		family_set_code(&sampler->family, member, &maps->body, &maps->header);
}

/* Within an epoch code is only added, so any later map of that epoch names a sample rightly. */
static bool has_code_for(struct preload_sampler *sampler, struct member *member,
			 const struct taken_record *sample)
{
	const struct pool_record *header = &sample->header;

	if (sample->next_maps && sample->next_maps->header.epoch == header->epoch &&
	    (member->epoch != header->epoch || member->code_map_time < header->time))
		use_maps(sampler, member, sample->next_maps);
	return member->code_map_time && member->epoch == header->epoch &&
	       member->doubtful_until <= header->time;
}

static void give_sample(struct preload_sampler *sampler, struct member *member,
			const struct taken_record *record)
{
	const struct arch *arch = arch_by_id(HOST_ARCH);
	struct pool_sample sample;

	if (record->body.size < sizeof sample || !has_code_for(sampler, member, record))
		return;
	memcpy(&sample, record->body.bytes, sizeof sample);
	sample.registers.known = (UINT64_C(2) << arch->pc) - 1;
	sampler->pc = sample.registers.value[arch->pc];
	sampler->state = (struct user_state){
		.arch = arch->id,
		.registers = sample.registers,
		.dump_address = sample.registers.value[arch->sp],
		.dump = record->body.bytes + sizeof sample,
		.dump_size = (uint32_t)(record->body.size - sizeof sample),
		.dump_asked = MAX(sample.dump_asked, (uint32_t)(record->body.size - sizeof sample)),
	};
	family_note_thread(&sampler->family, member, record->header.tid, record->header.comm);

	struct event *event =
		event_queue_add(&sampler->queue, EVENT_SAMPLE,
				(struct task){ .pid = member->pid, .tid = record->header.tid });

	event->cpu = record->header.value;
	event->sample = (struct sample){
		.counter = sampler->counter,
		.count = 1,
		.period = sampler->interval_ns,
		.user_chain = { .addresses = &sampler->pc, .count = 1 },
		.user = sampler->has_dumps ? &sampler->state : NULL,
	};
}

static void give(struct preload_sampler *sampler, struct taken_record *record)
{
	const struct pool_record *header = &record->header;
	struct family *family = &sampler->family;
	struct member *member = map_get_pointer(&family->members, header->pid);

	sampler->time = MAX(sampler->time, header->time);
	switch (header->kind) {
	case POOL_FORK:
		family_member(family, header->pid, header->value, header->comm);
		break;
	case POOL_EXEC:
		family_note_exec(family,
				 family_member(family, header->pid, header->value, header->comm),
				 header->comm);
		break;
	case POOL_SAMPLE:
		give_sample(sampler, family_member(family, header->pid, 0, header->comm), record);
		break;
	case POOL_MAPS:
		if (member && member->code_map_time < header->time)
			use_maps(sampler, member, record);
		break;
	case POOL_REFUSAL:
		launch_note_obstacle(&sampler->launch, header->value,
				     record->body.size ? buffer_text(&record->body) : header->comm);
		break;
	default:
		break;
	}
}

static int compare_times(const void *a, const void *b)
{
	return COMPARE(((const struct taken_record *)a)->header.time,
		       ((const struct taken_record *)b)->header.time);
}

static void read_maps_for_samples(struct preload_sampler *sampler)
{
	CLEANUP(map_fini) struct map done = { 0 };
	struct taken_record maps;

	for (size_t i = 0, count = sampler->records.count; i < count; i++) {
		const struct pool_record header = sampler->records.items[i].header;

		if (header.kind == POOL_SAMPLE &&
		    header.epoch == current_epoch(sampler, header.pid) &&
		    map_add(&done, header.pid, 1) == 1 &&
		    read_maps(sampler, (struct task){ .pid = header.pid, .tid = header.tid },
			      &maps))
			vector_push(&sampler->records, maps);
	}
}

static void order_records(struct preload_sampler *sampler)
{
	CLEANUP(map_fini) struct map later_maps = { 0 };
	const uint64_t now = clock_now_ns();

	/* A process in a time namespace has a clock of its own. */
	vector_for_each(record, &sampler->records)
		if (record->header.time > now)
			record->header.time = sampler->cutoff;
	vector_sort(&sampler->records, compare_times);
	for (size_t i = sampler->records.count; i--;) {
		struct taken_record *record = &sampler->records.items[i];

		record->next_maps = map_get_pointer(&later_maps, record->header.pid);
		if (record->header.kind == POOL_MAPS && record->body.size)
			map_set_pointer(&later_maps, record->header.pid, record);
	}
}

static void begin_round(struct preload_sampler *sampler)
{
	struct pool_reader *reader = &sampler->reader;
	const uint32_t lost = pool_reader_take_loss(reader);

	sampler->cutoff = clock_now_ns();
	if (lost) {
		event_queue_add(&sampler->queue, EVENT_LOSS, (struct task){ 0 })->loss =
			(struct loss){ .cause = LOSS_RING_FULL, .count = lost };
		pool_reader_reclaim(reader, &sampler->records);
	}

	const bool fills_fast =
		pool_reader_take(reader, &sampler->records) > reader->block_count / 32;
	const uint64_t began = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);

	read_maps_for_samples(sampler);

	const uint64_t cost = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - began;

	/* A process that was too quick for that has sent its own by now. */
	pool_reader_take(reader, &sampler->records);
	order_records(sampler);
	sampler->rest_until =
		sampler->cutoff +
		(lost || fills_fast ? 0 : MIN(cost * PROC_TIME_SHARE, LONGEST_REST_NS));
	sampler->next_round = MAX(sampler->rest_until,
				  sampler->cutoff + (lost || fills_fast || sampler->options->off_cpu
							     ? QUICK_ROUND_NS
							     : ROUND_NS));
	sampler->is_in_round = true;
}

static void look_at_family(struct preload_sampler *sampler)
{
	const uint64_t began = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
	CLEANUP(vector_fini) id_list have_run = { 0 };
	struct taken_record maps;

	family_look(&sampler->family, &have_run);
	/* Blocked threads are walked too, and no sample may ever ask for their process's code. */
	vector_for_each(pid, &have_run) {
		struct member *member = map_get_pointer(&sampler->family.members, *pid);

		if (member && sampler->options->off_cpu &&
		    read_maps(sampler, (struct task){ .pid = *pid }, &maps)) {
			use_maps(sampler, member, &maps);
			buffer_fini(&maps.body);
		}
	}
	sampler->next_look = sampler->cutoff +
			     (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - began) * PROC_TIME_SHARE;
}

static void end_round(struct preload_sampler *sampler)
{
	record_list *records = &sampler->records;

	for (size_t i = 0; i < sampler->given; i++)
		buffer_fini(&records->items[i].body);
	records->count -= sampler->given;
	if (records->count)
		memmove(records->items, records->items + sampler->given,
			records->count * sizeof *records->items);
	sampler->given = 0;
	sampler->time = sampler->cutoff;
	sampler->is_in_round = false;
	if (sampler->cutoff >= sampler->next_look)
		look_at_family(sampler);
}

/* While the command is held, it is still cgrec's code. */
static void adopt_released_command(struct preload_sampler *sampler)
{
	if (!sampler->has_command || sampler->command->channel >= 0)
		return;
	sampler->has_command = false;
	sampler->rest_until = sampler->next_round = 0;
	family_adopt(&sampler->family, sampler->options->target.tasks.items[0]);
}

static enum pull next(struct source *source, struct event *event, struct error *error)
{
	struct preload_sampler *sampler = (struct preload_sampler *)source;

	(void)error;
	adopt_released_command(sampler);
	while (!event_queue_take(&sampler->queue, sampler->time, event)) {
		if (sampler->is_in_round && sampler->given < sampler->records.count &&
		    sampler->records.items[sampler->given].header.time <= sampler->cutoff) {
			give(sampler, &sampler->records.items[sampler->given++]);
		} else if (sampler->is_in_round) {
			end_round(sampler);
			sampler->has_caught_up = true;
		} else if (sampler->is_finished) {
			return PULL_END;
		} else if (!sampler->is_finishing &&
			   (sampler->has_caught_up || clock_now_ns() < sampler->rest_until)) {
			sampler->has_caught_up = false;
			return PULL_WAIT;
		} else {
			sampler->is_finished = sampler->is_finishing;
			begin_round(sampler);
		}
	}
	return PULL_EVENT;
}

static void set_state(struct preload_sampler *sampler, enum pool_state state)
{
	__atomic_store_n(&sampler->reader.pool->state, state, __ATOMIC_RELAXED);
	sampler->rest_until = sampler->next_round = 0;
	sampler->has_caught_up = false;
}

static void apply(struct sampler *base, enum sampling sampling)
{
	set_state((struct preload_sampler *)base,
		  sampling == SAMPLING_OFF ? POOL_PAUSED : POOL_SAMPLING);
}

static bool wait_for_round(struct sampler *base, int wake_fd, uint64_t timeout_ns)
{
	const uint64_t due = ((struct preload_sampler *)base)->next_round;
	const uint64_t now = clock_now_ns();

	return sampler_poll(&(struct pollfd){ .fd = wake_fd, .events = POLLIN }, 1,
			    MIN(timeout_ns, due - MIN(due, now)));
}

static void finish(struct sampler *base)
{
	struct preload_sampler *sampler = (struct preload_sampler *)base;

	set_state(sampler, POOL_CLOSED);
	sampler->is_finishing = true;
}

static void free_sampler(struct source *source)
{
	struct preload_sampler *sampler = (struct preload_sampler *)source;

	if (sampler->reader.pool)
		finish(&sampler->base);
	vector_for_each(record, &sampler->records)
		buffer_fini(&record->body);
	vector_fini(&sampler->records);
	family_fini(&sampler->family);
	pool_reader_fini(&sampler->reader);
	launch_fini(&sampler->launch);
	event_queue_fini(&sampler->queue);
	free(sampler);
}

static bool check_options(const struct record_options *options, struct error *error)
{
	bool timer_only = !options->trace_groups.count && !options->all_kernel;

	vector_for_each(name, &options->events)
		timer_only = timer_only &&
			     (text_equal(*name, "cpu-clock") || text_equal(*name, "cpu-clock:u") ||
			      (options->cycles_or_timer &&
			       (text_equal(*name, "cycles") || text_equal(*name, "cycles:u"))));
	if (HOST_ARCH == ARCH_UNKNOWN)
		error_set(error, "the preload sampler does not know this architecture");
	else if (options->target.kind == TARGET_SYSTEM)
		error_set(error, "the preload sampler cannot watch whole CPUs");
	else if (!timer_only)
		error_set(error, "the preload sampler has no event but cpu-clock");
	else
		return true;
	return error_remedy(error, "use --sampler perf");
}

static void add_counter(struct preload_sampler *sampler, uint64_t tick_ns)
{
	const struct record_options *options = sampler->options;
	struct catalog *catalog = sampler->queue.catalog;
	const uint64_t wanted_ns =
		options->period ? options->period
				: NS_PER_SECOND / (options->frequency ?: DEFAULT_FREQUENCY);
	const uint64_t interval_ns = MAX(MAX(wanted_ns, tick_ns), UINT64_C(1));
	const struct counter counter = {
		.name = catalog_intern_text(catalog, "cpu-clock"),
		.period = interval_ns,
		.frequency = options->period
				     ? 0
				     : (uint32_t)((NS_PER_SECOND + interval_ns / 2) / interval_ns),
		.flags = COUNTER_IN_NANOSECONDS | COUNTER_NO_KERNEL,
		/* With no kernel to follow the frame pointers, the walker does. */
		.call_graph = options->call_graph == CALL_GRAPH_FP ? CALL_GRAPH_AUTO
								   : options->call_graph,
	};

	sampler->counter = catalog_intern_counter(catalog, &counter);
	sampler->interval_ns = interval_ns;
	sampler->has_dumps = counter.call_graph != CALL_GRAPH_NONE;
}

static size_t choose_pool_size(const struct record_options *options)
{
	CLEANUP(vector_fini) id_list cpus = { 0 };

	machine_list_cpus(&cpus);
	return (size_t)MIN(options->ring_size ? options->ring_size * cpus.count
					      : (uint64_t)POOL_SIZE_PER_CPU *
							MAX(cpus.count, (size_t)SMALLEST_POOL_CPUS),
			   (uint64_t)POOL_BLOCK_LIMIT * POOL_BLOCK_SIZE);
}

static bool start_command(struct preload_sampler *sampler, uint64_t tick_ns, struct error *error)
{
	const struct record_options *options = sampler->options;
	struct pool *pool = sampler->reader.pool;
	const uint32_t deepest = sampler->reader.block_count * POOL_BLOCK_SIZE / 4;

	sampler->has_command = true;
	pool->interval_ns = sampler->interval_ns;
	if (sampler->has_dumps)
		pool->dump_limit = options->dump_size ?: MIN(deepest, (uint32_t)DEEPEST_DUMP);
	event_queue_add_note(
		&sampler->queue,
		"sampling with a preloaded library, at most %u times a second; it sees "
		"no time in the kernel",
		(unsigned)((NS_PER_SECOND + tick_ns / 2) / tick_ns));
	return launch_prepare(&sampler->launch, sampler->command, sampler->reader.fd, error);
}

static bool attach(struct preload_sampler *sampler, struct error *error)
{
	vector_for_each(task, &sampler->options->target.tasks) {
		CLEANUP(file_closep)
		const int fd = open(procfs_path(*task, 0, "maps").text, O_RDONLY | O_CLOEXEC);

		if (fd < 0) {
			error_set_system(error, errno, "cannot look into task %u", *task);
			return error_remedy(error, "run cgrec with sudo");
		}
		family_adopt(&sampler->family, procfs_process_of(*task));
	}
	event_queue_add_note(&sampler->queue,
			     "without perf events, a process that runs already gives stacks only "
			     "where it waits, with --off-cpu; start it under cgrec, or allow perf "
			     "events (see cgrec --check)");
	return true;
}

struct sampler *preload_sampler_new(const struct record_options *options, struct command *command,
				    struct catalog *catalog, struct error *error)
{
	const uint64_t tick_ns = check_options(options, error) ? launch_find_tick_ns(error) : 0;

	if (!tick_ns)
		return NULL;

	struct preload_sampler *sampler = xmalloc(sizeof *sampler);

	*sampler = (struct preload_sampler){
		.base = { .source = { .next = next, .free = free_sampler },
			  .apply = apply,
			  .wait = wait_for_round,
			  .finish = finish,
			  .lacks_perf_events = true },
		.options = options,
		.command = command,
		.queue.catalog = catalog,
		.launch = { .queue = &sampler->queue, .library_fd = -1 },
		.family = { .queue = &sampler->queue, .target = &options->target },
		.time = clock_now_ns(),
	};
	add_counter(sampler, tick_ns);
	event_queue_add_text(&sampler->queue, FACT_SAMPLER, SAMPLER_NAME_PRELOAD);
	if (!pool_reader_init(&sampler->reader, choose_pool_size(options), error) ||
	    !(options->target.kind == TARGET_COMMAND ? start_command(sampler, tick_ns, error)
						     : attach(sampler, error))) {
		free_sampler(&sampler->base.source);
		return NULL;
	}
	return &sampler->base;
}
