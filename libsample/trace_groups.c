#include "libsample/trace_groups.h"

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* A timer's handler tells a sleep from other waits, so it goes with the scheduler's events. */
const struct trace_group trace_groups[TRACE_GROUP_COUNT] = {
	[TRACE_GROUP_SCHED] = {
		"sched",
		NAMES("sched:sched_switch", "sched:sched_wakeup"),
		NAMES("sched:sched_waking", "sched:sched_wakeup_new", "sched:sched_process_fork",
		      "sched:sched_process_exit", "power:cpu_frequency",
		      "timer:hrtimer_expire_entry", "timer:hrtimer_expire_exit"),
	},
	[TRACE_GROUP_IRQ] = {
		"irq",
		NAMES("irq:irq_handler_entry", "irq:irq_handler_exit", "irq:softirq_entry",
		      "irq:softirq_exit"),
		NAMES("irq_vectors:local_timer_entry", "irq_vectors:local_timer_exit",
		      "irq_vectors:reschedule_entry", "irq_vectors:reschedule_exit",
		      "irq_vectors:call_function_entry", "irq_vectors:call_function_exit",
		      "irq_vectors:call_function_single_entry",
		      "irq_vectors:call_function_single_exit", "ipi:ipi_entry", "ipi:ipi_exit"),
	},
	[TRACE_GROUP_SYSCALLS] = {
		"syscalls",
		NAMES("raw_syscalls:sys_enter", "raw_syscalls:sys_exit"),
		NAMES(NULL),
	},
	[TRACE_GROUP_IO] = {
		"io",
		NAMES("block:block_rq_issue", "block:block_rq_complete"),
		NAMES("block:block_rq_insert", "block:block_rq_requeue", "raw_syscalls:sys_enter",
		      "raw_syscalls:sys_exit"),
	},
	[TRACE_GROUP_MEMORY] = {
		"memory",
		NAMES("kmem:mm_page_alloc", "kmem:mm_page_free"),
		NAMES(NULL),
	},
};
