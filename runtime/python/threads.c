#include "runtime/python/threads.h"

enum {
	STATE_LIMIT = 4096 /* interpreters and threads together */
};

/* From the worst to the best. */
enum match {
	MATCH_NONE,
	MATCH_OLDEST,	   /* for the process's first thread, whose stack is above all others */
	MATCH_ABOVE_STACK, /* its pthread_t lies somewhere above; the nearest wins */
	MATCH_TID,
	MATCH_IN_STACK,
};

struct candidate {
	uint64_t state;
	uint64_t handle;
	enum match match;
};

static bool has_frames(const struct python_process *process, uint64_t state)
{
	if (!python_keeps_frame_in_cframe(process))
		return python_word(process, state, PY_THREAD_FRAME);

	const uint64_t cframe = python_word(process, state, PY_THREAD_CFRAME);

	return cframe && python_word(process, cframe, PY_CFRAME_FRAME);
}

static struct candidate judge(const struct python_process *process, uint64_t state,
			      const struct held_thread *thread)
{
	struct candidate candidate = { .state = state,
				       .handle = python_word(process, state, PY_THREAD_HANDLE) };

	if (candidate.handle - thread->sp < thread->stack_size)
		candidate.match = MATCH_IN_STACK;
	else if (process->minor >= 11 && python_word(process, state, PY_THREAD_TID) == thread->tid)
		candidate.match = MATCH_TID;
	else if (candidate.handle > thread->sp)
		candidate.match = MATCH_ABOVE_STACK;
	else if (thread->tid == thread->pid && !python_word(process, state, PY_THREAD_NEXT))
		candidate.match = MATCH_OLDEST;
	return candidate;
}

static bool is_better(const struct candidate *candidate, const struct candidate *best)
{
	return candidate->match > best->match ||
	       (candidate->match == best->match && candidate->match == MATCH_ABOVE_STACK &&
		candidate->handle < best->handle);
}

/* A thread has a state in each interpreter that it has entered, and the newest comes first. */
static struct candidate search(const struct python_process *process, uint64_t interpreter,
			       const struct held_thread *thread)
{
	struct candidate best = { 0 };

	for (unsigned seen = 0; interpreter && seen++ < STATE_LIMIT;
	     interpreter = python_word(process, interpreter, PY_INTERPRETER_NEXT)) {
		for (uint64_t state = python_word(process, interpreter, PY_INTERPRETER_THREADS);
		     state && seen++ < STATE_LIMIT;
		     state = python_word(process, state, PY_THREAD_NEXT)) {
			const struct candidate candidate = judge(process, state, thread);

			if (is_better(&candidate, &best) && has_frames(process, state))
				best = candidate;
			if (best.match >= MATCH_TID)
				return best;
		}
	}
	return best;
}

uint64_t python_find_thread(const struct python_process *process, uint64_t runtime,
			    const struct held_thread *thread)
{
	const uint64_t interpreter = python_word(process, runtime, PY_RUNTIME_INTERPRETERS);
	uint64_t *memo = process->memo;

	if (memo[MEMO_THREAD] && memo[MEMO_INTERPRETER] == interpreter &&
	    python_word(process, memo[MEMO_THREAD], PY_THREAD_HANDLE) == memo[MEMO_HANDLE] &&
	    has_frames(process, memo[MEMO_THREAD]))
		return memo[MEMO_THREAD];

	const struct candidate best = search(process, interpreter, thread);
	const bool is_lasting = best.match && best.match != MATCH_ABOVE_STACK &&
				!python_word(process, interpreter, PY_INTERPRETER_NEXT);

	memo[MEMO_THREAD] = is_lasting ? best.state : 0;
	memo[MEMO_HANDLE] = best.handle;
	memo[MEMO_INTERPRETER] = interpreter;
	return best.state;
}
