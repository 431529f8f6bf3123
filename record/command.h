/*
 * The command that cgrec runs. It is forked before cgrec changes anything about itself, so it
 * inherits the user's signals, limits, priority and descriptors as they were. It is then held
 * until sampling is ready; if cgrec dies first, it never runs.
 */
#pragma once

#include "base/error.h"

#include <sys/types.h>

enum {
	EXIT_CGREC_FAILED = 125,
	EXIT_NOT_EXECUTABLE = 126,
	EXIT_NOT_FOUND = 127,
};

struct command {
	const char *const *words;
	pid_t pid;   /* 0 if there is none, or once it is reaped */
	int channel; /* while it is held */
	int status;  /* as a shell gives it, once it has ended or failed to start */
};

/* The file that exec would run, to be freed, or NULL. */
char *command_find_program(const char *name);

/* Whether the kernel takes perf events off a process of ours that runs this file. */
bool command_hides_from_sampling(const char *path);

bool command_fork(struct command *command, const char *const *words, struct error *error);

/* Lets it go, and returns once it has called exec or failed to. */
bool command_release(struct command *command, struct error *error);

/* Leaves the zombie, so that its pid stays taken and its times can be read. */
bool command_has_ended(const struct command *command);

/* For a tracer, to which wait(2) gives the command's end along with all else. */
void command_set_status(struct command *command, int wait_status);

/* Waits for the end, and sets `status`. A command that is still held ends at once. */
void command_reap(struct command *command);
