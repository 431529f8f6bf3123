/*
 * Single-steps a child on x86-64, and writes each step to standard output as a sample of a piped
 * perf.data, in a form that needs hardware or a tool which the tests do not have.
 * usage: stepped FORM SKID
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <linux/perf_event.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#define FRAME __attribute__((noinline, noipa))
#define USER ((uint64_t)PERF_CONTEXT_USER)

enum {
	WARM_UP = 200,
	STEPS = 800,
	WORDS = 256,
	DEPTH = 16,
	ID = 5,
};

static volatile unsigned sink;

FRAME static void spin(void)
{
	for (int i = 0; i < 4; i++)
		sink += 3;
}

FRAME static void tiny(void)
{
	sink++;
}

FRAME static void jumps(void)
{
	sink--;
	spin();
}

FRAME static void wide(void)
{
	volatile unsigned room[9];

	room[sink % 9] = 1;
	tiny();
	jumps();
	sink = room[sink % 9];
}

FRAME static void left(void)
{
	wide();
#ifdef THROUGH_POINTER
	void (*volatile pointer)(void) = tiny;

	pointer();
#else
	tiny();
#endif
	sink++;
}

FRAME static void right(void)
{
	spin();
	wide();
	sink++;
}

FRAME static void work(void)
{
	for (;;)
		left(), right();
}

static struct step {
	struct user_regs_struct registers;
	uint64_t stack[WORDS]; /* from `lowest` */
	struct call {
		uint64_t from, to, back, sp;
	} calls[DEPTH];
	unsigned depth;
} steps[STEPS];
static uint64_t lowest;
static pid_t child;

static void take_steps(void)
{
	for (struct step *step = steps; step < steps + STEPS; step++) {
		const struct user_regs_struct *now = &step->registers;

		if (step > steps)
			*step = step[-1];

		const struct user_regs_struct before = *now;

		ptrace(PTRACE_SINGLESTEP, child, 0, 0);
		waitpid(child, NULL, 0);
		ptrace(PTRACE_GETREGS, child, 0, now);
		lowest = lowest ? lowest : now->rsp - 512;
		process_vm_readv(child, &(struct iovec){ step->stack, sizeof step->stack }, 1,
				 &(struct iovec){ (void *)lowest, sizeof step->stack }, 1, 0);

		const uint64_t top = step->stack[(now->rsp - lowest) / 8];

		if (now->rsp == before.rsp - 8 && top == before.rip + 5 && now->rip != top)
			step->calls[step->depth++] =
				(struct call){ before.rip, now->rip, top, now->rsp };
		else if (step->depth && now->rsp > step->calls[step->depth - 1].sp)
			step->depth--;
	}
}

static char body[8192];
static size_t size;

static void put(const void *bytes, size_t count)
{
	memcpy(body + size, bytes, count);
	size += count;
}

#define PUT(...) put((uint64_t[]){ __VA_ARGS__ }, sizeof((uint64_t[]){ __VA_ARGS__ }))
#define TASK ((uint64_t)child << 32 | child)

static void emit(uint32_t type, uint16_t misc)
{
	const struct perf_event_header header = { type, misc, sizeof header + (size + 8) / 8 * 8 };

	fwrite(&header, sizeof header, 1, stdout);
	fwrite(body, header.size - sizeof header, 1, stdout);
	memset(body, 0, sizeof body);
	size = 0;
}

static void describe(const struct perf_event_attr *attr, const char *name)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[4200], rights[5], path[4096];
	uint64_t start, end, offset;

	fwrite("PERFILE2\20\0\0\0\0\0\0\0", 16, 1, stdout);
	put(attr, sizeof *attr), PUT(ID), emit(64, 0);
	PUT(6), put(&(uint32_t){ 7 }, 4), put("x86_64", 6), emit(80, 0);
	PUT(2, ID), put(name, strlen(name)), emit(78, 0);
	PUT(TASK), put("stepped", 7), emit(PERF_RECORD_COMM, 0);
	while (fgets(line, sizeof line, maps))
		if (sscanf(line, "%lx-%lx %4s %lx %*s %*s %4095[^\n]", &start, &end, rights,
			   &offset, path) == 5 &&
		    rights[2] == 'x' && *path == '/') {
			PUT(TASK, start, end - start, offset), put(path, strlen(path));
			emit(PERF_RECORD_MMAP, PERF_RECORD_MISC_USER);
		}
}

/* `lag` is taken from each return address. */
static void put_chain(const struct step *step, unsigned lag)
{
	PUT(step->depth + 2, USER, step->registers.rip);
	for (unsigned i = step->depth; i--;)
		PUT(step->calls[i].back - lag);
}

static void put_dump(const struct step *registers, uint64_t pc, const struct step *memory)
{
	const uint64_t sp = registers->registers.rsp, length = lowest + 8 * WORDS - sp;

	PUT(PERF_SAMPLE_REGS_ABI_64, registers->registers.rbp, sp, pc, length);
	put(memory->stack + (sp - lowest) / 8, length);
	PUT(length);
}

static void put_sample(const char *form, const struct step *event, const struct step *interrupt)
{
	const uint64_t pc = event->registers.rip;

	PUT(pc, TASK, event - steps);
	if (strstr(form, "dump")) {
		if (strstr(form, "unchained"))
			PUT(0);
		else
			PUT(2, USER, interrupt->registers.rip);
		put_dump(strstr(form, "early") ? event : interrupt, pc, interrupt);
	} else if (strstr(form, "lbr")) {
		PUT(2, USER, interrupt->registers.rip, interrupt->depth);
		for (unsigned i = interrupt->depth; i--;)
			PUT(interrupt->calls[i].from, interrupt->calls[i].to, 0);
	} else {
		put_chain(interrupt, !strcmp(form, "simpleperf"));
	}
	emit(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
}

/* The waits come after the exit, in the name of another task, and long after any other time. */
static void put_wait(const struct step *step)
{
	const uint32_t length = 8 * (step->depth + 6) + 4;

	PUT(0, 0, (UINT64_MAX << 32) + (step - steps));
	put(&length, sizeof length);
	PUT(TASK, 1000000), put_chain(step, 0), PUT(0);
	emit(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL);
}

int main(int count, char **words)
{
	const char *form = words[1];
	const bool waits = !strcmp(form, "off-cpu");
	const int skid = atoi(words[count - 1]);
	struct perf_event_attr attr = {
		.type = waits ? PERF_TYPE_SOFTWARE : PERF_TYPE_HARDWARE,
		.config = waits ? PERF_COUNT_SW_BPF_OUTPUT : PERF_COUNT_HW_CPU_CYCLES,
		.size = sizeof attr,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       (waits ? PERF_SAMPLE_RAW : PERF_SAMPLE_CALLCHAIN),
		.precise_ip = strstr(form, "precise") ? 2 : 0,
		.sample_regs_user = 7 << 6, /* bp, sp and ip */
	};

	if (!(child = fork())) {
		if (ptrace(PTRACE_TRACEME, 0, 0, 0))
			_exit(1);
		raise(SIGSTOP);
		work();
	}
	waitpid(child, NULL, 0);
	take_steps();
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	if (strstr(form, "dump"))
		attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	if (strstr(form, "lbr")) {
		attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr.branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK;
	}
	describe(&attr, waits ? "offcpu-time" : "cycles");
	if (!strcmp(form, "simpleperf"))
		PUT(0), emit(32769, 0);
	if (waits)
		PUT(TASK, TASK, 1), emit(PERF_RECORD_EXIT, 0);
	for (const struct step *step = steps + WARM_UP; step < steps + STEPS - WARM_UP; step++)
		if (waits)
			put_wait(step);
		else
			put_sample(form, step, step + skid);
	return 0;
}
