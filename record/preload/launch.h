/* Gets the library into the command, and says why a program goes without it. */
#pragma once

#include "libsample/event_queue.h"
#include "record/preload/program.h"
#include "record/target/command.h"

struct launch {
	struct event_queue *queue;
	int library_fd; /* or -1 */
	uint32_t noted; /* a bit for each obstacle */
};

/* The time between two of the kernel's ticks, or 0 if a timer on them could reach a system call. */
uint64_t launch_find_tick_ns(struct error *error);

/* Its path, to be freed. */
char *launch_find_library(struct error *error);

/* Sets the environment of the command, which is still held, if its program can take the library. */
bool launch_prepare(struct launch *launch, struct command *command, int pool_fd,
		    struct error *error);

/* Adds any library to that environment, with a variable that leads to the descriptor. */
bool launch_inject(struct launch *launch, struct command *command, const char *path,
		   const char *variable, int pool_fd, struct error *error);
void launch_fini(struct launch *launch);

/* Queues a note, the first time that an obstacle is met. */
void launch_note_obstacle(struct launch *launch, enum obstacle obstacle, const char *program);
