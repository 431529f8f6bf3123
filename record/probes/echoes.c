#include "record/probes/echoes.h"

enum {
	COMPARED_STACK_SIZE = 256,
	/* A last hit is its state's hash, above its CPU, above these two bits. */
	CPU_SHIFT = 2,
	STATE_SHIFT = 18,
	HIT_IS_KNOWN = 1 << 0,
	HIT_DIFFERED = 1 << 1,
};

void echoes_fini(struct echoes *echoes)
{
	map_fini(&echoes->last_hits);
}

static uint64_t hash_state(const struct sample *sample)
{
	const struct user_state *user = sample->user;

	return hash_bytes(&user->registers, sizeof user->registers) + sample->counter +
	       hash_bytes(user->dump, MIN(user->dump_size, COMPARED_STACK_SIZE));
}

bool echoes_is_echo(struct echoes *echoes, const struct event *hit)
{
	if (!hit->sample.user || hit->sample.kernel_chain.count)
		return false;

	const uint64_t last = map_get(&echoes->last_hits, hit->task.tid);
	const uint64_t now = hash_state(&hit->sample) << STATE_SHIFT |
			     (uint64_t)(uint16_t)hit->cpu << CPU_SHIFT | HIT_IS_KNOWN;
	const bool differs = (last ^ now) >> STATE_SHIFT;
	const bool has_moved = (uint16_t)((last ^ now) >> CPU_SHIFT);

	map_set(&echoes->last_hits, hit->task.tid, now | (last && differs ? HIT_DIFFERED : 0));
	return !differs && has_moved && (last & HIT_DIFFERED);
}

void echoes_forget_thread(struct echoes *echoes, uint32_t tid)
{
	map_set(&echoes->last_hits, tid, 0);
}
