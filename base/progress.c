#include "base/progress.h"

#include "base/clock.h"
#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define FIRST_DELAY_NS (500 * NS_PER_MS)
#define INTERVAL_NS (200 * NS_PER_MS)

void progress_init(struct progress *progress, bool wanted)
{
	const char *terminal = getenv("TERM");

	*progress = (struct progress){
		.enabled = wanted && isatty(STDERR_FILENO) &&
			   !(terminal && text_equal(terminal, "dumb")),
		.due_ns = clock_now_ns() + FIRST_DELAY_NS,
	};
}

void progress_show(struct progress *progress, const char *format, ...)
{
	if (!progress->enabled || clock_now_ns() < progress->due_ns)
		return;
	progress->due_ns = clock_now_ns() + INTERVAL_NS;

	/* A job in the background must not draw over what the user is doing. */
	const pid_t foreground = tcgetpgrp(STDERR_FILENO);

	if (foreground >= 0 && foreground != getpgrp())
		return;

	CLEANUP(buffer_fini) struct buffer message = { 0 };
	CLEANUP(buffer_fini) struct buffer line = { 0 };
	va_list arguments;

	va_start(arguments, format);
	buffer_vprintf(&message, format, arguments);
	va_end(arguments);
	text_append_printable(&line, buffer_text(&message));
	/* Wrapping is off meanwhile, since a carriage return undoes only one row. */
	fprintf(stderr, "\r\033[?7l%s: %s\033[K\033[?7h\r", program_invocation_short_name,
		buffer_text(&line));
	progress->shown = true;
}

void progress_clear(struct progress *progress)
{
	if (progress->shown)
		fputs("\r\033[K", stderr);
	progress->shown = false;
}
