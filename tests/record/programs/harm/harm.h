/*
 * A table of things that a profiler could disturb. Each trial runs in a process of its own, and
 * ends it with a message if anything differs from what the kernel and libc promise.
 */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

struct trial {
	const char *name;
	void (*run)(void);
};

#define TRIAL(function)                                                                            \
	{                                                                                          \
		.name = #function, .run = (function)                                               \
	}

/* Each ends with an empty row. */
extern const struct trial transfer_trials[], wait_trials[], signal_trials[], process_trials[];

#define EXPECT(condition) ((condition) ? (void)0 : give_up(#condition))
_Noreturn void give_up(const char *condition);

/* Computes for a moment, so that samples fall near what follows. False once the time is up. */
bool goes_on(void);

/* Computes for that much CPU time. */
void spin(long microseconds);

int64_t now_us(void);

/* A child or thread that calls `step` for ever. The child dies with its parent. */
pid_t start_child(void (*step)(void));
pthread_t start_thread(void (*step)(void));

/* The child's wait status. */
int status_of(pid_t child);
