/* Names the system calls of a finished timeline. */
#pragma once

#include "arch/syscall_table.h"
#include "report/trace/timeline/timeline.h"

struct syscall_names {
	const struct timeline *timeline;
	enum syscall_family family; /* the one to believe, if the trace has both */
	enum arch_id arch;
	bool is_guessed;
	struct syscall_table table;
	char numbered[32];
};

/* The architecture is that of --arch, else the trace's own, else the one that fits its numbers. */
void syscall_names_init(struct syscall_names *names, const struct timeline *timeline);
void syscall_names_fini(struct syscall_names *names);

/* Lasts until the next call. */
const char *syscall_names_find(struct syscall_names *names, syscall_key key);

/* How well the table explains the thread's calls that are in doubt; more is better. */
int64_t syscall_names_fit(const struct trace_thread *thread, const struct syscall_table *table);

/* Says so on stderr if the timeline's names rest on a guess, or are missing. */
void syscall_names_warn(const struct timeline *timeline);

static inline bool syscall_names_cover(const struct syscall_names *names, syscall_key key)
{
	return key && (key >= SYSCALL_NAMED) == (names->family == SYSCALLS_NAMED);
}
