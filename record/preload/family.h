/*
 * The target's processes, as the library announces them and /proc shows them. It queues the events
 * that perf records would give: forks, execs, renames, mappings and exits.
 */
#pragma once

#include "base/map.h"
#include "libsample/event_queue.h"
#include "record/options.h"
#include "record/preload/pool.h"

struct member {
	uint32_t pid;
	struct map threads;   /* by tid: struct member_thread */
	uint64_t cpu_ns;      /* at the last look */
	bool may_have_exits;  /* a thread was missing then */
	uint64_t stack_start; /* changes at an exec; 0 until it is read */

	/* The code that later stages know of, and when it was so. */
	struct buffer code_map;
	uint64_t code_map_time; /* when its reading began, or 0 */
	uint32_t epoch;
	uint64_t doubtful_until; /* code was replaced in a way that the library does not see */
};

struct family {
	struct event_queue *queue;
	const struct target *target;
	struct map members;	     /* by pid */
	struct map earlier_children; /* children that a target of -p had already */
};

void family_fini(struct family *family);

/* Takes in a process that is found running. */
void family_adopt(struct family *family, uint32_t pid);

/* The process, made if it is new. */
struct member *family_member(struct family *family, uint32_t pid, uint32_t parent,
			     const char *comm);

void family_note_exec(struct family *family, struct member *member, const char *comm);
void family_note_thread(struct family *family, struct member *member, uint32_t tid,
			const char *comm);

/* Takes a result of procfs_keep_code_lines(). */
void family_set_code(struct family *family, struct member *member, struct buffer *code_map,
		     const struct pool_record *maps);

/*
 * Looks in /proc for new and ended threads and children, and adds to `have_run` the processes that
 * have used the CPU since the last look. An end is given only at the second look that finds it, by
 * when the thread's last samples have been taken.
 */
void family_look(struct family *family, id_list *have_run);
