/* One line on a terminal's stderr that rewrites itself while slow work goes on. */
#pragma once

#include "base/macros.h"

#include <stdbool.h>
#include <stdint.h>

struct progress {
	bool enabled;
	bool shown;
	uint64_t due_ns;
};

/* Shows nothing unless `wanted` and stderr is a terminal, nor during the first half second. */
void progress_init(struct progress *progress, bool wanted);

/* Cheap until the line is due again, a few times a second. */
void progress_show(struct progress *progress, const char *format, ...) PRINTF_LIKE(2, 3);

/* Wipes the line, as is needed before any other output. */
void progress_clear(struct progress *progress);
