/*
 * The command that cgrec runs. It is forked before cgrec changes anything about itself, so it
 * inherits the user's signals, limits, priority and descriptors as they were. It is then held
 * until sampling is ready; if cgrec dies first, it never runs.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <sys/types.h>

enum {
	EXIT_CGREC_FAILED = 125,
	EXIT_NOT_EXECUTABLE = 126,
	EXIT_NOT_FOUND = 127,
};

struct command {
	const char *const *words;
	pid_t pid;		   /* 0 if there is none, or once it is reaped */
	int channel;		   /* while it is held */
	int status;		   /* as a shell gives it, once it has ended or failed to start */
	struct buffer environment; /* the strings of one that is to replace ours */
};

/* The file that exec would run, to be freed, or NULL. */
char *command_find_program(const char *name);

/* Whether the kernel takes perf events off a process of ours that runs this file. */
bool command_hides_from_sampling(const char *path);

bool command_fork(struct command *command, const char *const *words, struct error *error);

/* While it is held. */
void command_set_environment(struct command *command, char *const *environment);

/* Lets it go, and returns once it has called exec or failed to. */
bool command_release(struct command *command, struct error *error);

/* Leaves the zombie, so that its pid stays taken and its times can be read. */
bool command_has_ended(const struct command *command);

/* Waits for the end, and sets `status`. A command that is still held ends at once. */
void command_reap(struct command *command);
