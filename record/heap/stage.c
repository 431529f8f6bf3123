#include "record/heap/stage.h"

#include "arch/host.h"
#include "base/clock.h"
#include "base/file.h"
#include "libsample/facts.h"
#include "record/heap/ranges.h"
#include "record/heap/reader.h"
#include "record/heap/refusal.h"
#include "record/heap/watch.h"
#include "record/preload/launch.h"
#include "record/stages/runtimes.h"
#include "record/system/library.h"
#include "record/system/procfs.h"
#include "runtime/waiter.h"
#include "unwind/walk/live.h"

#include <config.h>
#include <math.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#define LOOK_INTERVAL_NS (50 * NS_PER_MS)
/* Finer times would be most of the file. */
#define TIME_STEP_NS (100 * NS_PER_US)

enum {
	PROC_TIME_SHARE = 20, /* reading /proc gets about this part of the time at most */
	DEEPEST_STACK = 8 * 1024 * 1024,
	SPARE_THREADS = 256,
};

struct heap_process {
	struct heap_reader reader;
	uint32_t pid;
	uint32_t serial;
	uint64_t stack_start;
	string_id comm;
	struct map tids;
	mapped_ranges ranges;
	uint64_t resident, most_resident;
	bool has_started; /* as far as the stream knows */
	bool has_exited;  /* likewise; its last destructors may still run */
	bool is_replaced; /* by an exec */
	uint64_t gone_at; /* or NEVER */

	struct waiter_reader frames; /* of its language, as they were last read */

	struct buffer code_map; /* that later stages know */
	bool may_have_lost_code;
	uint64_t mapped_at;
	uint64_t map_again_at;
};

struct heap {
	struct source source;
	struct source *inner;
	struct tasks *tasks;
	struct event_queue queue;
	struct launch launch;
	struct heap_memory memory;
	int poll_fd;
	counter_id counter;
	uint32_t interval;
	bool is_alone;
	bool is_incomplete;
	uint32_t told_stops, told_obstacles;

	VECTOR(struct heap_process *) processes;
	uint32_t serials[HEAP_RING_COUNT]; /* of the rings that they have */
	uint64_t time;
	uint64_t next_look;

	/* What `inner` gave last, which waits until the records up to `cutoff` have been given. */
	bool has_pulled;
	enum pull pull;
	struct event pulled;
	uint64_t cutoff;
	uint64_t quiet_until; /* no record is older */

	/* The record whose sample is on its way. */
	struct heap_process *sampled;
	struct heap_call call;
	struct event sample;
	bool owes_sample;
	struct user_state state;
	struct buffer deep_stack;
	uint64_t rounding; /* random */
};

static struct task leader_of(const struct heap_process *process)
{
	return (struct task){ .pid = process->pid, .tid = process->pid, .comm = process->comm };
}

static void queue_change(struct heap *heap, const struct heap_process *process,
			 struct heap_change change)
{
	event_queue_add(&heap->queue, EVENT_HEAP, leader_of(process))->heap = change;
}

static void tell_stop(struct heap *heap, uint32_t stop, const char *program)
{
	if (!stop || stop >= HEAP_STOP_COUNT || heap->told_stops >> stop & 1)
		return;
	heap->told_stops |= 1U << stop;
	heap_note_stop(&heap->queue, stop, program);
}

static void tell_own_stop(struct heap *heap, const struct heap_process *process)
{
	const struct heap_ring *ring = process->reader.ring;
	const char *name =
		process->comm ? catalog_text(heap->queue.catalog, process->comm) : "a process";

	tell_stop(heap, __atomic_load_n(&ring->stop, __ATOMIC_RELAXED), name);
	if (ring->has_own_allocator && (process->gone_at != NEVER || heap->pull == PULL_END))
		tell_stop(heap, HEAP_STOP_OWN_ALLOCATOR, name);
}

static void adopt(struct heap *heap, uint32_t index, uint32_t serial)
{
	const uint32_t pid = heap->memory.directory->owners[index];
	struct heap_process *process = xmalloc(sizeof *process);
	struct task_status status;

	*process = (struct heap_process){ .pid = pid, .serial = serial, .gone_at = NEVER };
	if (!pid || pid > INT32_MAX || !heap_reader_init(&process->reader, &heap->memory, index)) {
		free(process);
		return;
	}
	heap->serials[index] = serial;
	if (procfs_read_status(pid, 0, &status)) {
		process->stack_start = status.stack_start;
		process->comm = catalog_intern_text(heap->queue.catalog, status.comm);
	}
	vector_for_each(other, &heap->processes) {
		struct heap_process *older = (*other)->serial < serial ? *other : process;

		if ((*other)->pid == pid) {
			older->is_replaced = true;
			older->gone_at = 0;
		}
	}
	vector_push(&heap->processes, process);
}

static void look_at_rings(struct heap *heap)
{
	const uint32_t *serials = heap->memory.directory->serials;

	heap->quiet_until = clock_now_ns();
	if (memcmp(serials, heap->serials, sizeof heap->serials) != 0)
		for (uint32_t index = 0; index < HEAP_RING_COUNT; index++) {
			const uint32_t serial = __atomic_load_n(&serials[index], __ATOMIC_ACQUIRE);

			if (serial && !heap->serials[index])
				adopt(heap, index, serial);
		}
	vector_for_each(process, &heap->processes)
		heap_reader_look(&(*process)->reader);
}

static void end_threads(struct heap *heap, struct heap_process *process)
{
	const struct map_entry *entry;

	for (size_t at = 0; (entry = map_next(&process->tids, &at));)
		if (entry->key != process->pid)
			event_queue_add(
				&heap->queue, EVENT_EXIT,
				(struct task){ .pid = process->pid, .tid = (uint32_t)entry->key });
	map_fini(&process->tids);
	process->tids = (struct map){ 0 };
}

static void read_resident(struct heap *heap, struct heap_process *process, const char *field,
			  enum heap_change_kind kind, uint64_t *known)
{
	uint64_t kilobytes;

	if (!procfs_read_field(process->pid, field, 10, &kilobytes) || kilobytes * 1024 == *known)
		return;
	*known = kilobytes * 1024;
	queue_change(heap, process, (struct heap_change){ .kind = kind, .bytes = *known });
}

static void measure(struct heap *heap, struct heap_process *process)
{
	if (!process->has_started || process->has_exited)
		return;
	read_resident(heap, process, "VmRSS", HEAP_RESIDENT, &process->resident);
	read_resident(heap, process, "VmHWM", HEAP_MOST_RESIDENT, &process->most_resident);
}

/* Once its library has stopped, releases go unseen, and its blocks would pass for leaks. */
static void drop_unwatched_blocks(struct heap *heap, struct heap_process *process)
{
	if (!process->has_started || process->has_exited ||
	    !__atomic_load_n(&process->reader.ring->stop, __ATOMIC_ACQUIRE))
		return;
	heap_reader_look(&process->reader);
	if (process->reader.record.size)
		return;
	process->has_exited = true;
	queue_change(heap, process, (struct heap_change){ HEAP_EXEC });
	if (heap->is_incomplete)
		return;
	heap->is_incomplete = true;
	event_queue_add_number(&heap->queue, FACT_INCOMPLETE, true);
	event_queue_add_text(&heap->queue, FACT_NOTE,
			     "heap-live leaves out each process whose recording ended early");
}

static void look_at_process(struct heap *heap, struct heap_process *process, uint64_t now)
{
	struct task_status status;

	tell_own_stop(heap, process);
	drop_unwatched_blocks(heap, process);
	if (!procfs_read_status(process->pid, 0, &status) || !task_status_is_alive(&status, true)) {
		process->gone_at = now;
	} else if (process->stack_start && status.stack_start &&
		   process->stack_start != status.stack_start) {
		process->gone_at = now;
		process->is_replaced = true;
	} else {
		measure(heap, process);
		/* The table of tasks makes a thread again if it is still there. */
		if (process->tids.count > status.thread_count + SPARE_THREADS)
			end_threads(heap, process);
	}
}

static void look_at_processes(struct heap *heap)
{
	const uint64_t now = clock_now_ns(), used = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);

	for (uint32_t stop = 0; stop < HEAP_STOP_COUNT; stop++)
		if (heap->memory.directory->stops >> stop & 1)
			tell_stop(heap, stop, "a process");
	vector_for_each(process, &heap->processes)
		if ((*process)->gone_at == NEVER)
			look_at_process(heap, *process, now);
	heap->next_look = now + MAX(LOOK_INTERVAL_NS, (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) -
						       used) * PROC_TIME_SHARE);
}

static void process_free(struct heap *heap, struct heap_process *process)
{
	heap->serials[process->reader.index] = 0;
	heap_reader_fini(&process->reader, &heap->memory);
	map_fini(&process->tids);
	vector_fini(&process->ranges);
	buffer_fini(&process->code_map);
	if (WITH_LANGUAGES)
		waiter_reader_fini(&process->frames);
	free(process);
}

static void end_process(struct heap *heap, struct heap_process **entry)
{
	struct heap_process *process = *entry;

	tell_own_stop(heap, process);
	drop_unwatched_blocks(heap, process);
	if (process->has_started && !process->has_exited)
		queue_change(heap, process,
			     (struct heap_change){ process->is_replaced ? HEAP_EXEC : HEAP_EXIT });
	end_threads(heap, process);
	if (process->has_started && heap->is_alone)
		event_queue_add(&heap->queue, EVENT_EXIT, leader_of(process));
	*entry = heap->processes.items[--heap->processes.count];
	process_free(heap, process);
}

static bool has_all_lines(const char *code_map, const char *older)
{
	AUTO_FREE char *copy = xstrdup(older);

	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));)
		if (!strstr(code_map, line))
			return false;
	return true;
}

/* True if it queued any mapping. */
static bool read_code_map(struct heap *heap, struct heap_process *process, uint32_t tid)
{
	const uint64_t used = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
	CLEANUP(buffer_fini) struct buffer fresh = { 0 };
	struct buffer *known = &process->code_map;
	const bool may_have_lost_code = process->may_have_lost_code;

	process->may_have_lost_code = false;
	process->mapped_at = clock_now_ns();
	if (!(procfs_read_code_map((struct task){ .pid = process->pid, .tid = tid }, &fresh) ||
	      procfs_read_code_map((struct task){ .pid = process->pid }, &fresh)) ||
	    strcmp(buffer_text(&fresh), buffer_text(known)) == 0) {
		process->map_again_at =
			process->mapped_at +
			(clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - used) * PROC_TIME_SHARE;
		return false;
	}
	/* No event unmaps, and a walk must fall short where other code may come. */
	if (may_have_lost_code && !has_all_lines(buffer_text(&fresh), buffer_text(known))) {
		const struct task leader = leader_of(process);
		struct process *traced = tasks_thread(heap->tasks, &leader)->process;

		space_release(traced->space);
		traced->space = space_new();
		buffer_clear(known);
	}
	procfs_queue_mappings(leader_of(process), buffer_text(&fresh), buffer_text(known),
			      &heap->queue);
	buffer_clear(known);
	buffer_append(known, fresh.bytes, fresh.size);
	return true;
}

/* A block stands for as many as its chance of being sampled implies. Fractions round at random. */
static void weigh(struct heap *heap, uint64_t size, struct sample *sample)
{
	const double blocks = heap->interval == 1 || heap->call.record.kind != HEAP_RECORD_ALLOCATE
				      ? 1
				      : -1 / expm1(-(double)MAX(size, 1) / heap->interval);

	sample->period = blocks == 1 ? size : (uint64_t)((double)size * blocks + 0.5);
	sample->calls = (uint64_t)(blocks + (double)(uint32_t)hash_u64(++heap->rounding) / 0x1p32);
}

static void describe_stack(struct heap *heap, const struct heap_process *process)
{
	const struct arch *arch = arch_by_id(HOST_ARCH);
	const struct heap_call *call = &heap->call;
	struct user_state *state = &heap->state;

	state->arch = arch->id;
	state->pc_is_return = true;
	registers_set(&state->registers, arch->pc, call->pc);
	registers_set(&state->registers, arch->sp, call->sp);
	state->dump_address = call->sp;
	state->dump = heap_reader_bytes(&process->reader) + sizeof *call;
	state->dump_asked = state->dump_size =
		MIN(call->dump_size, process->reader.record.size - (uint32_t)sizeof *call);
	state->runtime = call->is_unchanged ? &process->frames.capture : NULL;
	state->outer = (struct stack_view){ 0 };
	if (call->is_held && call->depth > call->dump_size) {
		const size_t size = MIN(call->depth, (uint32_t)DEEPEST_STACK);
		uint8_t *bytes = buffer_reserve(&heap->deep_stack, size);

		state->outer =
			(struct stack_view){ .bytes = bytes,
					     .size = live_read(call->tid, call->sp, bytes, size),
					     .address = call->sp };
	}
}

static void make_sample(struct heap *heap, struct heap_process *process, uint64_t size)
{
	struct heap_call *call = &heap->call;
	struct catalog *catalog = heap->queue.catalog;
	struct event *event = &heap->sample;

	call->comm[HEAP_COMM_SIZE - 1] = '\0';
	/* A thread that has given up waiting has moved on. */
	call->is_held = call->is_held && process->gone_at == NEVER &&
			process->reader.ring->stop != HEAP_STOP_UNREAD;
	if (strcmp(catalog_text(catalog, event->task.comm), call->comm) != 0)
		event->task.comm = catalog_intern_text(catalog, call->comm);
	if (call->tid == process->pid)
		process->comm = event->task.comm;
	if (!process->has_started) {
		process->has_started = true;
		if (heap->is_alone)
			event_queue_add(&heap->queue, EVENT_EXEC, leader_of(process));
		queue_change(heap, process, (struct heap_change){ HEAP_START });
		measure(heap, process);
	}
	if (!process->mapped_at || process->may_have_lost_code)
		read_code_map(heap, process, call->tid);
	if (heap->is_alone && call->tid != event->task.tid)
		map_set(&process->tids, call->tid, true);
	describe_stack(heap, process);
	event->task.pid = process->pid;
	event->task.tid = call->tid;
	event->sample.block = call->record.block;
	weigh(heap, size, &event->sample);
	heap->sampled = process;
	heap->owes_sample = true;
}

static void take_call(struct heap *heap, struct heap_process *process)
{
	struct heap_call *call = &heap->call;

	memcpy(call, heap_reader_bytes(&process->reader), sizeof *call);
	call->record = process->reader.record;

	const bool is_allocation = call->record.kind == HEAP_RECORD_ALLOCATE;
	const uint64_t size = is_allocation ? call->range.length
					    : mapped_ranges_apply(&process->ranges, call,
								  leader_of(process), &heap->queue);

	if ((size || is_allocation) && size <= INT64_MAX && call->tid && call->tid <= INT32_MAX)
		make_sample(heap, process, size);
}

static void take_refusal(struct heap *heap, const struct heap_reader *reader)
{
	const uint64_t obstacle = reader->record.block;

	if (obstacle >= OBSTACLE_COUNT || heap->told_obstacles >> obstacle & 1)
		return;

	AUTO_FREE char *name =
		xstrndup((const char *)heap_reader_bytes(reader) + sizeof reader->record,
			 reader->record.size - sizeof reader->record);

	heap->told_obstacles |= 1U << obstacle;
	heap_note_obstacle(&heap->queue, (enum obstacle)obstacle, name);
}

static void take_record(struct heap *heap, struct heap_process *process)
{
	const struct heap_record *record = &process->reader.record;

	if (record->kind == HEAP_RECORD_FREE) {
		queue_change(heap, process,
			     (struct heap_change){ .kind = HEAP_RELEASE, .block = record->block });
	} else if (record->kind == HEAP_RECORD_CODE_GONE) {
		process->may_have_lost_code = true;
	} else if (record->kind == HEAP_RECORD_EXIT) {
		measure(heap, process);
		if (process->has_started && !process->has_exited)
			queue_change(heap, process, (struct heap_change){ HEAP_EXIT });
		process->has_exited = process->has_started;
	} else if (record->kind == HEAP_RECORD_REFUSAL) {
		take_refusal(heap, &process->reader);
	} else if (record->kind <= HEAP_RECORD_COMMIT && record->size >= sizeof heap->call) {
		take_call(heap, process);
	}
	if (!heap->sampled)
		heap_reader_advance(&process->reader, false);
}

/* A process may have a clock of its own, as in a time namespace. */
static uint64_t next_time_of(const struct heap *heap, const struct heap_process *process)
{
	const struct heap_record *record = &process->reader.record;

	if (!record->size)
		return process->gone_at;
	return heap->pull == PULL_EVENT ? record->time : MIN(record->time, heap->cutoff);
}

/* Takes the oldest record or end of a process, if it is not past the cutoff. */
static bool take_oldest(struct heap *heap)
{
	struct heap_process **oldest = NULL;
	uint64_t time = NEVER;

	vector_for_each(process, &heap->processes)
		if (next_time_of(heap, *process) < time) {
			oldest = process;
			time = next_time_of(heap, *process);
		}
	if (!oldest || time > heap->cutoff) {
		heap->quiet_until = MIN(heap->quiet_until, time);
		return false;
	}
	heap->time = MAX(heap->time, time - time % TIME_STEP_NS);
	heap_reader_look(&(*oldest)->reader);
	if ((*oldest)->reader.record.size)
		take_record(heap, *oldest);
	else
		end_process(heap, oldest);
	return true;
}

/* The sampler may tell of a fork or exec after our samples, and the table then forgets their code.
 */
static void follow_sampler(struct heap *heap, const struct event *event)
{
	if (event->kind != EVENT_EXEC &&
	    (event->kind != EVENT_FORK || event->task.pid == event->parent.pid))
		return;
	vector_for_each(process, &heap->processes)
		if ((*process)->pid == event->task.pid) {
			buffer_clear(&(*process)->code_map);
			(*process)->mapped_at = 0;
		}
}

static void begin_round(struct heap *heap, struct error *error)
{
	eventfd_t ignored;

	heap->pull = source_next(heap->inner, &heap->pulled, error);
	heap->has_pulled = true;
	if (heap->pull == PULL_EVENT) {
		follow_sampler(heap, &heap->pulled);
		heap->cutoff = heap->pulled.time;
		if (heap->cutoff >= heap->quiet_until)
			look_at_rings(heap);
		return;
	}
	if (heap->pull == PULL_END) {
		heap_memory_set_state(&heap->memory, HEAP_CLOSED);
		heap->next_look = 0;
		if (!heap->memory.directory->serial && !heap->memory.directory->stops)
			tell_stop(heap, HEAP_STOP_NOT_STARTED, "the command");
	}
	eventfd_read(heap->memory.wake_fd, &ignored);
	look_at_rings(heap);
	heap->cutoff = clock_now_ns();
}

static enum pull end_round(struct heap *heap, struct event *event)
{
	heap->has_pulled = false;
	*event = heap->pulled;
	if (heap->pull == PULL_EVENT)
		event->time = heap->time = MAX(heap->time, event->time);
	else if (heap->pull == PULL_WAIT)
		source_pull_again_by(event, heap->next_look);
	return heap->pull;
}

static enum pull next(struct source *source, struct event *event, struct error *error)
{
	struct heap *heap = (struct heap *)source;

	while (!event_queue_take(&heap->queue, heap->time, event)) {
		if (heap->owes_sample) {
			heap->owes_sample = false;
			*event = heap->sample;
			event->time = heap->time;
			return PULL_EVENT;
		}
		if (heap->sampled) {
			heap_reader_advance(&heap->sampled->reader, heap->call.is_held);
			heap->sampled = NULL;
		}
		if (!heap->has_pulled)
			begin_round(heap, error);
		if (take_oldest(heap))
			continue;
		if (heap->pull == PULL_EVENT || heap->cutoff < heap->next_look)
			return end_round(heap, event);
		heap->time = MAX(heap->time, heap->cutoff - heap->cutoff % TIME_STEP_NS);
		look_at_processes(heap);
	}
	if (event->kind != EVENT_HEAP)
		tasks_follow(heap->tasks, event);
	return PULL_EVENT;
}

static void free_heap(struct source *source)
{
	struct heap *heap = (struct heap *)source;

	source_free(heap->inner);
	if (heap->memory.directory)
		heap_memory_set_state(&heap->memory, HEAP_CLOSED);
	vector_for_each(process, &heap->processes)
		process_free(heap, *process);
	vector_fini(&heap->processes);
	heap_memory_fini(&heap->memory);
	launch_fini(&heap->launch);
	file_closep(&heap->poll_fd);
	buffer_fini(&heap->deep_stack);
	event_queue_fini(&heap->queue);
	free(heap);
}

struct heap *heap_new(struct source *inner, struct tasks *tasks, struct command *command,
		      uint32_t interval, bool is_alone, struct error *error)
{
	struct catalog *catalog = image_store_catalog(tasks->images);
	const struct counter counter = { .name = catalog_intern_text(catalog, HEAP_ALLOC_NAME),
					 .kind = COUNTER_HEAP_BYTES,
					 .period = interval,
					 .call_graph = CALL_GRAPH_AUTO };
	struct heap *heap = xmalloc(sizeof *heap);
	AUTO_FREE char *library = NULL;

	*heap = (struct heap){
		.source = { .next = next, .free = free_heap },
		.inner = inner,
		.tasks = tasks,
		.queue.catalog = catalog,
		.launch.library_fd = -1,
		.poll_fd = -1,
		.counter = catalog_intern_counter(catalog, &counter),
		.interval = interval,
		.is_alone = is_alone,
		.time = clock_now_ns(),
		.sample = { .kind = EVENT_SAMPLE, .cpu = CPU_UNKNOWN },
	};
	heap->sample.sample =
		(struct sample){ .counter = heap->counter, .count = 1, .user = &heap->state };
	event_queue_add_number(&heap->queue, FACT_HEAP_INTERVAL, interval);
	if (heap_memory_init(&heap->memory, interval, error) &&
	    (library = library_find("libcgprof-heap.so", "CGPROF_HEAP_LIBRARY", error)) &&
	    launch_inject(&heap->launch, command, library, HEAP_VARIABLE, heap->memory.fd, error))
		return heap;
	free_heap(&heap->source);
	return NULL;
}

struct source *heap_stage(struct heap *heap)
{
	return &heap->source;
}

void heap_set_sampling(struct heap *heap, bool is_on)
{
	heap_memory_set_state(&heap->memory, is_on ? HEAP_SAMPLING : HEAP_PAUSED);
}

int heap_wake_fd(struct heap *heap, int fd)
{
	struct epoll_event readable = { .events = EPOLLIN };

	if (heap->poll_fd < 0 &&
	    ((heap->poll_fd = epoll_create1(EPOLL_CLOEXEC)) < 0 ||
	     epoll_ctl(heap->poll_fd, EPOLL_CTL_ADD, fd, &readable) != 0 ||
	     epoll_ctl(heap->poll_fd, EPOLL_CTL_ADD, heap->memory.wake_fd, &readable) != 0)) {
		file_closep(&heap->poll_fd);
		heap->poll_fd = -1;
	}
	return heap->poll_fd < 0 ? fd : heap->poll_fd;
}

/* Also tells the library whether to hold the next thread. */
static void add_language_frames(struct heap *heap, struct source *runtimes,
				const struct sample *sample, struct walk *walk)
{
	struct heap_ring *ring = heap->sampled->reader.ring;
	struct waiter_reader *reader = heap->call.is_held ? &heap->sampled->frames : NULL;

	if (reader) {
		ring->watch.piece_count = 0;
		reader->capture.is_sound = false;
		reader->reader.memory.logs_reads = true;
	}

	const bool is_interpreted = WITH_LANGUAGES && runtimes &&
				    runtimes_stage_read_allocator(runtimes, &heap->sample.task,
								  sample->user, reader, walk);

	if (is_interpreted && reader && reader->capture.is_sound)
		heap_watch_fill(&ring->watch, reader, &heap->call);
	if (ring->is_unheld == is_interpreted)
		__atomic_store_n(&ring->is_unheld, !is_interpreted, __ATOMIC_RELAXED);
}

bool heap_finish_walk(struct heap *heap, struct source *runtimes, const struct sample *sample,
		      struct walk *walk)
{
	const struct catalog *catalog = heap->queue.catalog;
	size_t kept = 0;

	if (sample->counter != heap->counter)
		return false;

	const image_id library =
		walk->frames.count ? catalog_frame(catalog, walk->frames.items[0].frame)->image : 0;

	vector_for_each(frame, &walk->frames)
		if (catalog_frame(catalog, frame->frame)->image != library)
			walk->frames.items[kept++] = *frame;
	walk->frames.count = kept;
	/* No dump is stored: past a coroutine's stack, it would have the heap's contents. */
	walk->has_guess = false;
	add_language_frames(heap, runtimes, sample, walk);
	return true;
}

struct retry_stage {
	struct source source;
	struct source *inner;
	struct heap *heap;
};

static bool finds_new_code(struct heap *heap, const struct event *event)
{
	struct heap_process *process = heap->sampled;

	return event->kind == EVENT_SAMPLE && event->sample.counter == heap->counter &&
	       event->sample.end != STACK_ROOT && process->mapped_at < heap->call.record.time &&
	       !process->is_replaced && clock_now_ns() >= process->map_again_at &&
	       read_code_map(heap, process, heap->call.tid);
}

static enum pull retry_next(struct source *source, struct event *event, struct error *error)
{
	struct retry_stage *stage = (struct retry_stage *)source;
	enum pull pull;

	while ((pull = source_next(stage->inner, event, error)) == PULL_EVENT &&
	       finds_new_code(stage->heap, event))
		stage->heap->owes_sample = true;
	return pull;
}

static void retry_free(struct source *source)
{
	source_free(((struct retry_stage *)source)->inner);
	free(source);
}

struct source *heap_retry_stage_new(struct source *inner, struct heap *heap)
{
	struct retry_stage *stage = xmalloc(sizeof *stage);

	*stage = (struct retry_stage){ .source = { .next = retry_next, .free = retry_free },
				       .inner = inner,
				       .heap = heap };
	return &stage->source;
}
