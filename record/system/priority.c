#include "record/system/priority.h"

#include "base/macros.h"
#include "base/memory.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Since Linux 6.12, a thread with a shorter slice than others runs soon after it wakes. */
#define MAIN_SLICE_NS (600 * NS_PER_US)
#define HOLD_SLICE_NS (300 * NS_PER_US) /* a holder's work is lost if this ends first */
#define SHORTEST_SLICE_NS (100 * NS_PER_US)
#define LONGEST_SLICE_NS (100 * NS_PER_MS)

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

bool priority_raise_thread(enum priority priority)
{
	const struct sched_param real_time = { .sched_priority = (int)priority };
	struct scheduling wish = {
		.size = sizeof wish,
		.policy = SCHED_OTHER,
		.flags = RESET_ON_FORK,
		.nice = HIGHEST_PRIORITY,
		.runtime = priority == PRIORITY_MAIN   ? MAIN_SLICE_NS
			   : priority == PRIORITY_HOLD ? HOLD_SLICE_NS
						       : SHORTEST_SLICE_NS,
	};
	/* musl's functions of these names only fail. */
	const long policy = syscall(SYS_sched_getscheduler, 0) & ~SCHED_RESET_ON_FORK;

	if (policy != SCHED_OTHER)
		return policy == SCHED_FIFO || policy == SCHED_RR;
	if (priority != PRIORITY_MAIN &&
	    syscall(SYS_sched_setscheduler, 0, SCHED_FIFO | SCHED_RESET_ON_FORK, &real_time) == 0)
		return true;
	if (syscall(SYS_sched_setattr, 0, &wish, 0) != 0) {
		wish.flags = 0;
		wish.nice = getpriority(PRIO_PROCESS, 0);
		syscall(SYS_sched_setattr, 0, &wish, 0);
	}
	return false;
}

bool priority_bind_to_cpu(uint32_t cpu)
{
	AUTO_FREE cpu_set_t *set = xcalloc(1, CPU_ALLOC_SIZE(cpu + 1));

	CPU_SET_S(cpu, CPU_ALLOC_SIZE(cpu + 1), set);
	return sched_setaffinity(0, CPU_ALLOC_SIZE(cpu + 1), set) == 0;
}

bool priority_take_longest_slice(void)
{
	struct scheduling wish = { .size = sizeof wish,
				   .policy = SCHED_OTHER,
				   .nice = getpriority(PRIO_PROCESS, 0),
				   .runtime = LONGEST_SLICE_NS };

	return syscall(SYS_sched_setattr, 0, &wish, 0) == 0 &&
	       syscall(SYS_sched_getattr, 0, &wish, sizeof wish, 0) == 0 &&
	       wish.runtime == LONGEST_SLICE_NS;
}
