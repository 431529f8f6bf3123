/* Colours for text on a terminal, and which share deserves which, as in perf. */
#pragma once

#include <stddef.h>

#define ANSI_RED "\033[31m"
#define ANSI_GREEN "\033[32m"
#define ANSI_FAINT "\033[2m"
#define ANSI_BOLD "\033[1m"
#define ANSI_END "\033[0m"

#define HOT_PERCENT 5.0
#define WARM_PERCENT 0.5

/* NULL for a small share. */
static inline const char *color_of_percent(double percent)
{
	if (percent >= HOT_PERCENT)
		return ANSI_RED;
	return percent > WARM_PERCENT ? ANSI_GREEN : NULL;
}
