/*
 * Getting a CPU in time. The command keeps its own priority; only cgrec's threads change.
 *
 * When hundreds of threads become busy at once, the scheduler runs each of them before any thread
 * that wakes among them, and that can take a second. No ring lasts so long.
 */
#pragma once

#include <stdbool.h>

/* Asks for a short time slice, and for a high priority if that is allowed. */
void priority_hurry_this_thread(void);

enum escape {
	ESCAPE_NONE,
	ESCAPE_LEFT_TO_CHILD, /* a session would help, but this process cannot start one */
	ESCAPE_BY_SESSION,
	ESCAPE_BY_REAL_TIME, /* which no crowd can hold up */
};

/*
 * Takes the calling thread out of the crowd: by real-time priority where that is allowed, and by
 * a new session, since the scheduler shares time among sessions first (see autogroup in sched(7)).
 * The terminal's signals then reach only the command, and a process group's leader cannot do it.
 */
enum escape priority_leave_crowd(bool may_leave_session);
