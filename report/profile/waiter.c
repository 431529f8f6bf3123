#include "report/profile/waiter.h"

#include "base/text.h"

/* From the innermost to the outermost. */
enum layer {
	LAYER_SCHEDULER,
	LAYER_KERNEL,
	LAYER_RUNTIME,
	LAYER_PROGRAM,
};

static const char *const scheduler_prefixes[] = {
	"__schedule", "schedule", "io_schedule", "context_switch", "finish_task_switch",
};

static const char *const runtime_libraries[] = {
	"libc.so", "libc-", "libpthread", "librt", "ld-musl", "libstdc++", "libc++", "[vdso]",
};

/* A static program, or a text of stacks, has no libraries to go by. */
static const char *const runtime_prefixes[] = {
	"__",
	"_IO_",
	"pthread_",
	"std::",
	"core::",
	"<std::",
	"runtime.",
	"syscall.",
	"runtime/internal",
	"internal/runtime/",
	"sync.",
	"internal/poll.",
};

static const char *const runtime_names[] = {
	"accept",    "accept4", "clock_nanosleep", "connect",	"epoll_pwait", "epoll_wait",
	"fdatasync", "fsync",	"futex_wait",	   "nanosleep", "poll",	       "ppoll",
	"pread64",   "pselect", "pwrite64",	   "read",	"recv",	       "recvfrom",
	"recvmsg",   "select",	"sem_wait",	   "send",	"sendmsg",     "sendto",
	"sleep",     "syscall", "time.Sleep",	   "usleep",	"wait4",       "waitpid",
	"write",
};

static bool is_among(const char *text, const char *const *list, size_t count,
		     bool (*matches)(const char *, const char *))
{
	for (size_t i = 0; i < count; i++)
		if (matches(text, list[i]))
			return true;
	return false;
}

static enum layer layer_of(const struct function *function)
{
	const char *name = function->name;

	if (function->flags & FUNCTION_IN_KERNEL)
		return is_among(name, scheduler_prefixes, ARRAY_COUNT(scheduler_prefixes),
				text_starts_with)
			       ? LAYER_SCHEDULER
			       : LAYER_KERNEL;
	if (is_among(function->library, runtime_libraries, ARRAY_COUNT(runtime_libraries),
		     text_starts_with) ||
	    is_among(name, runtime_prefixes, ARRAY_COUNT(runtime_prefixes), text_starts_with) ||
	    is_among(name, runtime_names, ARRAY_COUNT(runtime_names), text_equal))
		return LAYER_RUNTIME;
	return LAYER_PROGRAM;
}

/* Where a stack never reaches the program, as in a kernel thread, its outermost layer must do. */
path_id waiter_path(const struct profile *profile, path_id path)
{
	enum layer best_layer = LAYER_SCHEDULER;
	path_id best = path;

	for (; path && best_layer != LAYER_PROGRAM; path = profile_path(profile, path)->callers) {
		const enum layer layer =
			layer_of(profile_function(profile, profile_path_function(profile, path)));

		if (layer > best_layer) {
			best_layer = layer;
			best = path;
		}
	}
	return best;
}
