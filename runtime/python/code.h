/*
 * Names Python's frames from their code objects. A running frame keeps its code object alive, and
 * that its strings, so all that is read while the thread is held is true. Nothing is kept longer.
 */
#pragma once

#include "runtime/python/process.h"

enum {
	RECENT_SITE_COUNT = 16
};

/* A place in some code that has been named, for the sake of recursion. */
struct recent_site {
	uint64_t code;
	uint64_t instruction;
	size_t number; /* its frame's index in the capture, plus 1; or 0 */
};

/* For one instant. With the first two set, all zero is ready for use. */
struct python_namer {
	const struct python_process *process;
	struct runtime_capture *capture;
	struct map texts; /* by a string's address: its offset in the capture's text, plus 1 */
	struct recent_site recent[RECENT_SITE_COUNT];
	struct buffer scratch;
};

void python_namer_fini(struct python_namer *namer);

/* Adds a frame to the capture, unless it is one that Python itself never shows. */
bool python_namer_add_frame(struct python_namer *namer, uint64_t frame, uint32_t activation);
