/*
 * The program's signal handlers that cannot take a sample: those that may run on a small alternate
 * stack, and those whose mask blocks our signal. Each is installed under an alias, which is entered
 * with that signal blocked, stops the timer if it must, and gives the handler the very mask that it
 * asked for. So a jump out of the handler leaves nothing of ours blocked.
 */
#include "base/macros.h"
#include "record/preload/library/library.h"

typedef void handler_function(int number, siginfo_t *details, void *context);

// clang-format off
#define ALIASES(X) \
	X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15) \
	X(16) X(17) X(18) X(19) X(20) X(21) X(22) X(23) X(24) X(25) X(26) X(27) X(28) X(29) X(30) X(31)
// clang-format on

enum {
	ALIAS_COUNT = 32,
	SIGNAL_COUNT = 64,
};

/* An alias keeps its handler for good, so no signal, thread or child of vfork can mix two up. */
static handler_function *handlers[ALIAS_COUNT];

/* Whether the program's own mask blocks our signal. */
static bool blocks_samples(size_t alias)
{
	return alias % 2;
}

/* It mostly ends in a tail call, which leaves no frame in the program's stacks. */
__attribute__((noinline)) static void run(int number, siginfo_t *details, void *context,
					  size_t alias)
{
	if (!threads_enter_handler(blocks_samples(alias))) {
		handlers[alias](number, details, context);
		return;
	}
	handlers[alias](number, details, context);
	threads_leave_handler();
}

#define AS_FUNCTION(alias)                                                                         \
	static void run_##alias(int number, siginfo_t *details, void *context)                     \
	{                                                                                          \
		run(number, details, context, alias);                                              \
	}
#define AS_ITEM(alias) run_##alias,

ALIASES(AS_FUNCTION)

static handler_function *const aliases[ALIAS_COUNT] = { ALIASES(AS_ITEM) };

/* NULL if none is left. */
static handler_function *claim_alias(handler_function *handler, bool blocks)
{
	for (size_t alias = blocks; alias < ALIAS_COUNT; alias += 2) {
		handler_function *owner = NULL;

		if (__atomic_compare_exchange_n(&handlers[alias], &owner, handler, false,
						__ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST) ||
		    owner == handler)
			return aliases[alias];
	}
	return NULL;
}

/* libc's own functions refuse this signal. Returns whether it was in the mask. */
static bool set_blocked(sigset_t *mask, bool is_blocked)
{
	const unsigned bits = 8 * sizeof(long);
	unsigned long *word = (unsigned long *)mask + (SAMPLE_SIGNAL - 1) / bits;
	const unsigned long bit = 1UL << (SAMPLE_SIGNAL - 1) % bits, before = *word;

	*word = is_blocked ? before | bit : before & ~bit;
	return before & bit;
}

/* Makes it what the program gave. False if it was that already. */
static bool remove_alias(struct sigaction *action)
{
	for (size_t alias = 0; alias < ALIAS_COUNT; alias++)
		if (action->sa_sigaction == aliases[alias]) {
			action->sa_sigaction = handlers[alias];
			set_blocked(&action->sa_mask, blocks_samples(alias));
			return true;
		}
	return false;
}

/* False if the action needs none, or can get none. */
static bool add_alias(struct sigaction *action)
{
	const bool blocks = set_blocked(&action->sa_mask, true);

	if (action->sa_handler == SIG_DFL || action->sa_handler == SIG_IGN ||
	    !(blocks || (action->sa_flags & SA_ONSTACK)) ||
	    !__atomic_load_n(&process.is_active, __ATOMIC_SEQ_CST))
		return false;
	action->sa_sigaction = claim_alias(action->sa_sigaction, blocks);
	if (!action->sa_sigaction)
		process_withdraw(OBSTACLE_HANDLER_LIMIT);
	return action->sa_sigaction;
}

EXPORTED int sigaction(int number, const struct sigaction *restrict action,
		       struct sigaction *restrict old)
{
	struct sigaction aliased;

	if (action)
		aliased = *action;

	const int result =
		NEXT(sigaction)(number, action && add_alias(&aliased) ? &aliased : action, old);

	if (result == 0 && old)
		remove_alias(old);
	return result;
}

EXPORTED sighandler_t signal(int number, sighandler_t handler)
{
	struct sigaction old = { .sa_handler = NEXT(signal)(number, handler) };

	remove_alias(&old);
	return old.sa_handler;
}

void handlers_restore(void)
{
	const int code = errno;
	struct sigaction action;

	for (int number = 1; (handlers[0] || handlers[1]) && number <= SIGNAL_COUNT; number++)
		if (NEXT(sigaction)(number, NULL, &action) == 0 && remove_alias(&action))
			NEXT(sigaction)(number, &action, NULL);
	errno = code;
}
