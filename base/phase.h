/* Names on the progress line a long step that cannot stop to show it. */
#pragma once

#include "base/progress.h"

#include <pthread.h>

/* All zero is no phase. */
struct phase {
	struct progress *progress;
	const char *text;
	int ended_fd;
	pthread_t announcer;
};

/* The text appears once the line is due, and until phase_end() nobody else may use `progress`. */
void phase_begin(struct phase *phase, struct progress *progress, const char *text);

/* Wipes the line. */
void phase_end(struct phase *phase);
