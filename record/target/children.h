/* The processes that the targets of -p had started before the recording, as a server's workers. */
#pragma once

#include "libsample/event_queue.h"
#include "record/options.h"

/* Replaces `tasks` with the target's, and with --children their living descendants too. */
void children_list_targets(const struct target *target, id_list *tasks);

/* Those that are left out, for lack of --children. All zero is none. */
struct other_children {
	id_list pids;
	struct map used_ns; /* by pid: its CPU time at the start, plus 1 */
};

void other_children_init(struct other_children *children, const struct target *target);
void other_children_fini(struct other_children *children);

/* Suggests --children if the target has no samples, or they used more CPU time than it did. */
void other_children_advise(const struct other_children *children, uint64_t target_samples,
			   uint64_t target_ns, struct event_queue *facts);
