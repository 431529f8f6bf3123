#include "base/phase.h"

#include "base/clock.h"
#include "base/file.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* Only once, so that it never draws over the progress of a download. */
static void *announce(void *argument)
{
	const struct phase *phase = argument;
	const uint64_t due = phase->progress->due_ns, now = clock_now_ns();
	const int wait_ms = now < due ? (int)((due - now) / NS_PER_MS) + 1 : 0;

	if (poll(&(struct pollfd){ phase->ended_fd, POLLIN }, 1, wait_ms) == 0)
		progress_show(phase->progress, "%s", phase->text);
	return NULL;
}

void phase_begin(struct phase *phase, struct progress *progress, const char *text)
{
	progress_clear(progress);
	*phase = (struct phase){ progress, text, progress->enabled ? eventfd(0, EFD_CLOEXEC) : -1 };
	if (phase->ended_fd >= 0 && pthread_create(&phase->announcer, NULL, announce, phase) == 0)
		return;
	file_closep(&phase->ended_fd);
	*phase = (struct phase){ 0 };
}

void phase_end(struct phase *phase)
{
	if (!phase->progress)
		return;
	eventfd_write(phase->ended_fd, 1);
	pthread_join(phase->announcer, NULL);
	close(phase->ended_fd);
	progress_clear(phase->progress);
	*phase = (struct phase){ 0 };
}
