/*
 * Tells which program each thread is of, while samples stream by. A program goes by the name of its
 * main thread, which may appear late or never. All zero is empty.
 */
#pragma once

#include "base/map.h"
#include "libsample/event.h"

/* 0 stands for the thread's own name. */
typedef uint32_t program_id;

struct program {
	string_id name; /* of its main thread; until that is known, of the first that was seen */
	bool is_named;
	bool has_several_names; /* until then, its threads share only `common_length` bytes */
	size_t common_length;
};

struct programs {
	VECTOR(struct program) list; /* by id less 1 */
	struct map by_process;	     /* by host and pid */
	struct map by_name;
	size_t unnamed_count;
	uint64_t last_process; /* and the name, of the last main thread that was noted */
	string_id last_name;
};

void programs_fini(struct programs *programs);

/* Call it for the task of every event. */
program_id programs_note(struct programs *programs, const struct catalog *catalog,
			 const struct task *task, string_id host);

/* Appends the name, such as "server", or "worker-*" with no main thread. False to use the thread's.
 */
bool programs_append_name(struct buffer *out, const struct programs *programs,
			  const struct catalog *catalog, program_id id);
