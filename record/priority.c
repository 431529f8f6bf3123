#include "record/priority.h"

#include "base/file.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Since Linux 6.12, a thread with a shorter slice than others runs soon after it wakes. */
#define SLICE_NS (600 * NS_PER_US)

enum {
	HIGHEST_PRIORITY = -20,
	RESET_ON_FORK = 1, /* SCHED_FLAG_RESET_ON_FORK */
};

/* The first version of struct sched_attr, which the C library lacks. */
struct scheduling {
	uint32_t size, policy;
	uint64_t flags;
	int32_t nice;
	uint32_t priority;
	uint64_t runtime, deadline, period;
};

static bool has_usual_policy(void)
{
	return (sched_getscheduler(0) & ~SCHED_RESET_ON_FORK) == SCHED_OTHER;
}

void priority_hurry_this_thread(void)
{
	struct scheduling wish = { sizeof wish, SCHED_OTHER, RESET_ON_FORK, HIGHEST_PRIORITY,
				   .runtime = SLICE_NS };

	if (!has_usual_policy() || syscall(SYS_sched_setattr, 0, &wish, 0) == 0)
		return;
	wish.flags = 0;
	wish.nice = getpriority(PRIO_PROCESS, 0);
	syscall(SYS_sched_setattr, 0, &wish, 0);
}

/* Whether the calling thread now runs before all ordinary ones. */
static bool take_real_time(void)
{
	const struct sched_param lowest = { .sched_priority = 1 };

	if (has_usual_policy())
		sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &lowest);
	return (sched_getscheduler(0) & ~SCHED_RESET_ON_FORK) == SCHED_FIFO;
}

enum escape priority_leave_crowd(bool may_leave_session)
{
	enum escape escape = ESCAPE_NONE;
	int64_t by_session;

	if (file_read_number("/proc/sys/kernel/sched_autogroup_enabled", &by_session) && by_session)
		escape = may_leave_session && setsid() >= 0 ? ESCAPE_BY_SESSION
							    : ESCAPE_LEFT_TO_CHILD;
	return take_real_time() ? ESCAPE_BY_REAL_TIME : escape;
}
