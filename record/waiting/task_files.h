/* Keeps a file of /proc open for the threads last read, since opening takes longer than reading. */
#pragma once

#include "unwind/tasks/tasks.h"

enum {
	TASK_FILE_COUNT = 32
};

struct task_file {
	uint32_t serial; /* of its thread, or 0 */
	int fd;
};

struct task_files {
	const char *name;
	struct task_file slots[TASK_FILE_COUNT];
};

void task_files_fini(struct task_files *files);

/* The start of the thread's file, as a string. False if it is gone, or not ours to read. */
bool task_files_read(struct task_files *files, const struct thread *thread, char *text,
		     size_t size);
