#include "report/profile/start_up.h"

#include "base/text.h"

enum {
	/* _start, __libc_start_main and its helper; or clone and start_thread. */
	UNNAMED_MAIN_DEPTH = 3,
	UNNAMED_THREAD_DEPTH = 2,
};

enum role {
	ROLE_NONE,
	ROLE_STARTER,
	ROLE_UNNAMED_LIBC,
};

static enum role role_of(const struct function *function)
{
	static const char *const names[] = {
		"_start",
		"_start_c",
		"_dl_start_user",
		"libc_start_main_stage2",
		"clone",
		"clone3",
		"__clone",
		"__clone3",
		"__GI___clone",
		"__GI___clone3",
		"start_thread",
		"thread_start",
		"runtime.goexit",
		"runtime.goexit.abi0",
		"runtime.main",
		"ret_from_fork",
		"ret_from_fork_asm",
		"kthread",
	};

	if (function->flags & FUNCTION_UNNAMED)
		return text_starts_with(function->library, "libc.so") ||
				       text_starts_with(function->library, "libc-")
			       ? ROLE_UNNAMED_LIBC
			       : ROLE_NONE;
	for (size_t i = 0; i < ARRAY_COUNT(names); i++)
		if (text_equal(function->name, names[i]))
			return ROLE_STARTER;
	return text_starts_with(function->name, "__libc_start_") ? ROLE_STARTER : ROLE_NONE;
}

static bool continues_start_up(const struct start_up *start_up, const struct profile *profile,
			       const uint8_t *roles, path_id id)
{
	const path_id callers = profile_path(profile, id)->callers;
	const enum role role = roles[profile_path_function(profile, id)];

	if (!callers)
		return role != ROLE_NONE;
	if (!start_up->paths[callers] || start_up->paths[callers] == UINT8_MAX)
		return false;
	if (role != ROLE_UNNAMED_LIBC)
		return role == ROLE_STARTER;
	return start_up->paths[callers] <
	       (roles[profile_path_function(profile, callers)] == ROLE_STARTER
			? UNNAMED_MAIN_DEPTH
			: UNNAMED_THREAD_DEPTH);
}

/* A stripped program's _start is known by what it calls. */
static void find_unnamed_starts(const struct profile *profile, uint8_t *roles)
{
	for (path_id id = 1; id < profile->paths.count; id++) {
		const path_id callers = profile_path(profile, id)->callers;
		const function_id callee = profile_path_function(profile, id);

		if (roles[callee] != ROLE_STARTER || !callers ||
		    profile_path(profile, callers)->callers)
			continue;

		const function_id caller = profile_path_function(profile, callers);

		if (profile_function(profile, caller)->flags & FUNCTION_UNNAMED &&
		    text_starts_with(profile_function(profile, callee)->name, "__libc_start_main"))
			roles[caller] = ROLE_STARTER;
	}
}

void start_up_init(struct start_up *start_up, const struct profile *profile)
{
	AUTO_FREE uint8_t *roles = xcalloc(profile->functions.count, sizeof *roles);

	start_up->paths = xcalloc(profile->paths.count, sizeof *start_up->paths);
	start_up->functions = xcalloc(profile->functions.count, sizeof *start_up->functions);
	for (function_id id = 0; id < profile->functions.count; id++)
		roles[id] = (uint8_t)role_of(profile_function(profile, id));
	find_unnamed_starts(profile, roles);
	for (function_id id = 0; id < profile->functions.count; id++)
		start_up->functions[id] = roles[id] != ROLE_NONE;
	for (path_id id = 1; id < profile->paths.count; id++) {
		const function_id function = profile_path_function(profile, id);

		if (roles[function] == ROLE_NONE)
			continue;
		if (continues_start_up(start_up, profile, roles, id))
			start_up->paths[id] =
				start_up->paths[profile_path(profile, id)->callers] + 1;
		else if (roles[function] != ROLE_STARTER)
			start_up->functions[function] = false;
	}
}

void start_up_fini(struct start_up *start_up)
{
	free(start_up->paths);
	free(start_up->functions);
}
