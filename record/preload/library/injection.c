/* What a preloaded library needs to find cgrec's memory, and the functions that it hides. */
#include "record/preload/library/library.h"

#include <dlfcn.h>
#include <fcntl.h>

enum {
	POOL_ENTRY_SIZE = 128
};

static char pool_entry[POOL_ENTRY_SIZE];

void *next_function(enum next_function function)
{
#define AS_TEXT(name) #name,
	static const char *const names[] = { NEXT_FUNCTIONS(AS_TEXT) };
	static void *functions[NEXT_COUNT];

	if (!functions[function])
		functions[function] = find_symbol(RTLD_NEXT, names[function]);
	return functions[function];
}

static const char *pool_path(void)
{
	return pool_entry + sizeof POOL_VARIABLE;
}

bool process_reaches_pool(void)
{
	char target[sizeof "/memfd:" POOL_NAME " "] = "";

	kernel_call(SYS_readlinkat, AT_FDCWD, pool_path(), target, sizeof target - 1);
	/* This check leaves out the capabilities that an exec is about to drop. */
	return strncmp(target, "/memfd:" POOL_NAME " ", sizeof target) == 0 &&
	       kernel_call(SYS_faccessat, AT_FDCWD, pool_path(), R_OK | W_OK) == 0;
}

bool process_has_recorders_pids(void)
{
	char text[16] = "";
	uint32_t pid = 0;

	kernel_call(SYS_readlinkat, AT_FDCWD, "/proc/self", text, sizeof text - 1);
	for (const char *digit = text; *digit; digit++)
		pid = pid * 10 + (uint32_t)(*digit - '0');
	return pid == process.pid;
}

long process_open_pool(void)
{
	return process_reaches_pool()
		       ? kernel_call(SYS_openat, AT_FDCWD, pool_path(), O_RDWR | O_CLOEXEC)
		       : -1;
}

bool process_take_injection(char **environment)
{
	const long pool = environment_find(environment, POOL_VARIABLE "=");
	Dl_info self;

	/* Another library of ours may come first in the list, so the loader is asked. */
	if (pool < 0 || environment_find(environment, PRELOAD_PREFIX) < 0 ||
	    strlen(environment[pool]) >= sizeof pool_entry || !dladdr(pool_entry, &self))
		return false;
	stpcpy(pool_entry, environment[pool]);
	process.injection =
		(struct injection){ .library = self.dli_fname, .pool_entry = pool_entry };
	environment_restore(environment);
	return true;
}
