/*
 * Shows the program a fault in a moved instruction as if it were at the instruction's own place.
 * A handler may throw from there, unwind, look the pc up in a table or step over the instruction,
 * and knows nothing of the trampolines. So its handlers for faults are called through one of ours.
 */
#include "arch/host.h"
#include "record/probes/library/library.h"

#include <dlfcn.h>
#include <signal.h>
#include <ucontext.h>

/* Written once, before main(). */
static struct {
	uintptr_t trampolines;
	const struct code_move *moves;
	uint32_t count;
} moved;

void faults_watch(uintptr_t trampolines, const struct code_move *moves, uint32_t count)
{
	moved.trampolines = trampolines;
	moved.moves = moves;
	moved.count = count;
}

#ifdef HOST_HAS_PATCHER

typedef __typeof__(HOST_PC((ucontext_t *)0)) context_word;
typedef void full_handler(int, siginfo_t *, void *);

/* What the program set, for each signal for which the kernel has relay() instead. */
static struct own_handler {
	full_handler *call;
	bool wants_info;
} own[SIGSEGV + 1];

static bool is_fault(int number)
{
	return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL;
}

static const struct code_move *find_move(uintptr_t pc)
{
	uint32_t low = 0;

	for (uint32_t high = moved.count; low < high;) {
		const uint32_t middle = low + (high - low) / 2;

		if (moved.moves[middle].copy < pc - moved.trampolines)
			low = middle + 1;
		else
			high = middle;
	}
	return low < moved.count && moved.moves[low].copy == pc - moved.trampolines
		       ? &moved.moves[low]
		       : NULL;
}

static uintptr_t original_of(const struct code_move *move)
{
	return moved.trampolines + (uintptr_t)(intptr_t)move->original;
}

/* A patch has replaced the bytes at its instructions, so the program goes on at their copies. */
static void resume_at_copy(const struct code_move *move, ucontext_t *context)
{
	const uintptr_t pc = (uintptr_t)HOST_PC(context), faulted = original_of(move);

	if (pc == faulted)
		HOST_SP(context) -= move->pushed;
	for (; move < moved.moves + moved.count && original_of(move) - faulted < PATCH_SIZE_LIMIT;
	     move++)
		if (original_of(move) == pc) {
			const uintptr_t copy = moved.trampolines + move->copy;

			HOST_PC(context) = (context_word)copy;
			return;
		}
}

static void relay(int number, siginfo_t *info, void *argument)
{
	ucontext_t *context = argument;
	/* A later handler that calls the one before it may have no context to give. */
	const struct code_move *move = context ? find_move((uintptr_t)HOST_PC(context)) : NULL;

	if (!move) {
		own[number].call(number, info, argument);
		return;
	}
	if (info->si_code > 0 && (uintptr_t)info->si_addr == (uintptr_t)HOST_PC(context))
		info->si_addr = (void *)original_of(move);
	HOST_PC(context) = (context_word)original_of(move);
	HOST_SP(context) += move->pushed;
	own[number].call(number, info, argument);
	resume_at_copy(move, context);
}

static void *next_function(void **cache, const char *name)
{
	if (!*cache)
		*cache = dlsym(RTLD_NEXT, name);
	return *cache;
}

static int next_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
	static void *next;

	return ((__typeof__(sigaction) *)next_function(&next, "sigaction"))(number, action, old);
}

/* Puts relay() in the place of the handler that was just set, and keeps its mask and flags. */
static void adopt(int number)
{
	struct sigaction action;

	if (next_sigaction(number, NULL, &action) != 0 || action.sa_handler == SIG_DFL ||
	    action.sa_handler == SIG_IGN || action.sa_sigaction == relay)
		return;
	own[number] = (struct own_handler){ .call = action.sa_sigaction,
					    .wants_info = action.sa_flags & SA_SIGINFO };
	action.sa_sigaction = relay;
	action.sa_flags |= SA_SIGINFO;
	next_sigaction(number, &action, NULL);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
EXPORTED int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
	const int result = next_sigaction(number, action, old);

	if (result != 0 || !moved.count || !is_fault(number))
		return result;
	if (old && old->sa_sigaction == relay) {
		old->sa_sigaction = own[number].call;
		if (!own[number].wants_info)
			old->sa_flags &= ~SA_SIGINFO;
	}
	if (action)
		adopt(number);
	return 0;
}

static sighandler_t set_handler(void *next, int number, sighandler_t handler)
{
	struct sigaction old = { .sa_handler = ((__typeof__(signal) *)next)(number, handler) };

	if (old.sa_handler == SIG_ERR || !moved.count || !is_fault(number))
		return old.sa_handler;
	if (old.sa_sigaction == relay)
		old.sa_sigaction = own[number].call;
	adopt(number);
	return old.sa_handler;
}

EXPORTED sighandler_t signal(int number, sighandler_t handler)
{
	static void *next;

	return set_handler(next_function(&next, "signal"), number, handler);
}

#ifdef __GLIBC__
/* What glibc makes of signal() in a program that is compiled as strict ISO C. */
EXPORTED sighandler_t __sysv_signal(int number, sighandler_t handler)
{
	static void *next;

	return set_handler(next_function(&next, "__sysv_signal"), number, handler);
}
#endif
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

#endif
