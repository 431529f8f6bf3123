/*
 * Simulates a small machine and writes its trace, for tests and benchmarks. The same arguments
 * give the same events in every form.
 *
 *     synthesize [-n EVENTS] [-s SEED] [-g] [-l] [-v 6|7] [-4] [-b] [-z zlib|zstd] > FILE
 *
 * -g makes a function graph, and -l loses events now and then. -v writes a trace.dat in place of
 * text, which -4 makes 32-bit, -b big-endian and -z compressed.
 */
#include "base/hash.h"
#include "tests/trace/synthetic.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
	THREAD_COUNT = 24,
	FIRST_TID = 100,
	CALL_DEPTH_LIMIT = 8,
	DISK = 8 << 20,
	EVENTS_PER_LOSS = 1500,
};

enum state {
	SLEEPING,
	RUNNABLE,
	RUNNING,
};

struct thread {
	uint32_t tid;
	enum state state;
	uint64_t syscall; /* plus one */
	unsigned depth;
	uint64_t functions[CALL_DEPTH_LIMIT], starts[CALL_DEPTH_LIMIT];
};

struct machine {
	struct trace_writer writer;
	uint64_t seed, time, events;
	bool loses;
	unsigned cpu, flags;
	struct thread idle, threads[THREAD_COUNT], *running[CPU_COUNT];
	uint64_t sector, requests;
	uint64_t to_lose[CPU_COUNT], lost[CPU_COUNT];
};

static uint64_t draw(struct machine *machine, uint64_t limit)
{
	return hash_u64(machine->seed += 0x9e3779b97f4a7c15u) % limit;
}

/* A rare long pause needs the ring buffer's extended times. */
static void emit(struct machine *machine, enum synthetic_type type, const uint64_t *values)
{
	const unsigned cpu = machine->cpu;
	struct synthetic_event event = { type, machine->time, cpu, machine->running[cpu]->tid,
					 machine->flags };

	machine->time += draw(machine, 4000) ? 200 + draw(machine, 9000) : 300 * NS_PER_MS;
	machine->events++;
	if (machine->loses && !draw(machine, EVENTS_PER_LOSS))
		machine->to_lose[cpu] = 1 + draw(machine, 60);
	if (machine->to_lose[cpu]) {
		machine->to_lose[cpu]--;
		machine->lost[cpu]++;
		return;
	}
	event.lost_before = machine->lost[cpu];
	machine->lost[cpu] = 0;
	memcpy(event.values, values, sizeof event.values);
	trace_writer_add(&machine->writer, &event);
}

#define EMIT(machine, type, ...) emit(machine, type, (const uint64_t[VALUE_LIMIT]){ __VA_ARGS__ })

static void switch_threads(struct machine *machine)
{
	struct thread *prev = machine->running[machine->cpu], *next = &machine->idle;
	const uint64_t first = draw(machine, THREAD_COUNT),
		       state = prev->tid ? draw(machine, 3) : 0;

	for (uint64_t i = 0; i < THREAD_COUNT; i++)
		if (machine->threads[(first + i) % THREAD_COUNT].state == RUNNABLE)
			next = &machine->threads[(first + i) % THREAD_COUNT];
	if (next == prev)
		return;
	EMIT(machine, SCHED_SWITCH, prev->tid, prev->tid, 120, state, next->tid, next->tid, 120);
	prev->state = state ? SLEEPING : RUNNABLE;
	next->state = RUNNING;
	machine->running[machine->cpu] = next;
}

static void wake_someone(struct machine *machine)
{
	struct thread *thread = &machine->threads[draw(machine, THREAD_COUNT)];

	if (thread->state != SLEEPING)
		return;
	EMIT(machine, SCHED_WAKING, thread->tid, thread->tid, 120, machine->cpu);
	EMIT(machine, SCHED_WAKEUP, thread->tid, thread->tid, 120, machine->cpu);
	thread->state = RUNNABLE;
}

static void interrupt(struct machine *machine)
{
	const uint64_t vector = 1 + draw(machine, 3);

	machine->flags = FLAG_HARDIRQ;
	EMIT(machine, IRQ_ENTRY, 30);
	if (machine->requests) {
		EMIT(machine, BLOCK_COMPLETE, DISK, machine->sector - 8 * machine->requests--, 8);
		wake_someone(machine);
	}
	EMIT(machine, IRQ_EXIT, 30, 1);
	machine->flags = FLAG_SOFTIRQ;
	EMIT(machine, SOFTIRQ_ENTRY, vector);
	wake_someone(machine);
	EMIT(machine, SOFTIRQ_EXIT, vector);
	machine->flags = 0;
}

/* read, write, close and futex. */
static void cross_kernel(struct machine *machine, struct thread *thread)
{
	static const uint64_t x86_64[] = { 0, 1, 3, 202 }, arm[] = { 3, 4, 6, 240 };
	const uint64_t *numbers = machine->writer.word_size == 4 ? arm : x86_64;

	if (thread->syscall) {
		EMIT(machine, SYS_EXIT, thread->syscall - 1,
		     draw(machine, 8) ? draw(machine, 4096) : (uint64_t)-11);
		thread->syscall = 0;
	} else {
		thread->syscall = numbers[draw(machine, 4)] + 1;
		EMIT(machine, SYS_ENTER, thread->syscall - 1);
	}
}

static void step_system(struct machine *machine)
{
	struct thread *thread = machine->running[machine->cpu];
	const uint64_t choice = draw(machine, 20);

	if (choice < 1) {
		interrupt(machine);
	} else if (choice < 6 || !thread->tid) {
		switch_threads(machine);
	} else if (choice < 11) {
		wake_someone(machine);
	} else if (choice < 17) {
		cross_kernel(machine, thread);
	} else if (choice < 19 || machine->requests > 8) {
		EMIT(machine, choice % 2 ? PAGE_ALLOC : PAGE_FREE, 1 + draw(machine, 99999),
		     draw(machine, 3));
	} else {
		EMIT(machine, BLOCK_ISSUE, DISK, machine->sector, 8);
		machine->sector += 8;
		machine->requests++;
	}
}

static void step_graph(struct machine *machine)
{
	struct thread *thread = machine->running[machine->cpu] = &machine->threads[machine->cpu];
	const unsigned depth = thread->depth;

	if (depth < CALL_DEPTH_LIMIT && (!depth || draw(machine, 2))) {
		thread->functions[depth] =
			FIRST_FUNCTION + FUNCTION_SIZE * (depth * 2 + draw(machine, 2));
		thread->starts[thread->depth++] = machine->time;
		EMIT(machine, GRAPH_ENTRY, thread->functions[depth], depth);
	} else {
		thread->depth--;
		EMIT(machine, GRAPH_EXIT, thread->functions[depth - 1], depth - 1,
		     thread->starts[depth - 1], machine->time);
	}
}

int main(int argc, char **argv)
{
	static struct machine machine = { .writer.word_size = 8, .time = 1000 * NS_PER_SECOND };
	void (*step)(struct machine *) = step_system;
	uint64_t events = 5000;

	for (int option; (option = getopt(argc, argv, "n:s:glv:4bz:")) != -1;) {
		if (option == '?')
			return EXIT_FAILURE;
		if (option == 'n')
			events = strtoull(optarg, NULL, 10);
		if (option == 's')
			machine.seed = strtoull(optarg, NULL, 10);
		if (option == 'g')
			step = step_graph;
		if (option == 'v')
			machine.writer.version = (unsigned)strtoul(optarg, NULL, 10);
		if (option == '4')
			machine.writer.word_size = 4;
		if (option == 'z')
			machine.writer.compression = optarg;
		machine.loses |= option == 'l';
		machine.writer.big_endian |= option == 'b';
	}
	for (uint32_t i = 0; i < THREAD_COUNT; i++)
		machine.threads[i].tid = FIRST_TID + i;
	for (unsigned cpu = 0; cpu < CPU_COUNT; cpu++)
		machine.running[cpu] = &machine.idle;
	while (machine.events < events) {
		machine.cpu = (unsigned)draw(&machine, CPU_COUNT);
		step(&machine);
	}
	trace_writer_finish(&machine.writer, FIRST_TID, THREAD_COUNT);
	return fclose(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
