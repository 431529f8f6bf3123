#include "record/remote/builds.h"

#include "arch/static_builds.h"
#include "base/memory.h"
#include "base/text.h"

#include <config.h>
#include <library_folder.h>
#include <sys/utsname.h>
#include <unistd.h>

#define FOLDER_VARIABLE "CGPROF_STATIC"

static char *find_in(const char *folder, const char *prefix, const char *name)
{
	AUTO_FREE char *path = xasprintf("%s/%s%s/cgrec", folder, prefix, name);

	return access(path, R_OK) == 0 ? realpath(path, NULL) : NULL;
}

static char *find_named(const char *name, const char *own_folder)
{
	/* Installed, in the source tree, and in a build folder of it. */
	static const char *const prefixes[] = { "../lib/" PACKAGE_TARNAME "/", "build-",
						"../build-" };
	const char *chosen = getenv(FOLDER_VARIABLE);
	char *path = NULL;

	if (chosen && *chosen)
		return find_in(chosen, "", name) ?: find_in(chosen, "build-", name);
	for (size_t i = 0; own_folder && !path && i < ARRAY_COUNT(prefixes); i++)
		path = find_in(own_folder, prefixes[i], name);
	return path ?: find_in(LIBRARY_FOLDER, "", name);
}

bool board_build_find(struct board_build *build, const char *machine, struct error *error)
{
	const char *const *names = static_builds_for(machine);
	AUTO_FREE char *own = realpath("/proc/self/exe", NULL);
	AUTO_FREE char *own_folder =
		own ? xstrndup(own, (size_t)(text_base_name(own) - own)) : NULL;
	struct utsname system;

	*build = (struct board_build){ .name = names[0] };
	for (; *names && !build->path; names++)
		build->path = find_named(*names, own_folder);
	if (!build->name)
		build->path = find_named(machine, own_folder);
	if (!build->path && own && uname(&system) == 0 && text_equal(system.machine, machine)) {
		build->path = xstrdup(own);
		build->is_own = true;
	}
	if (build->path)
		return true;
	error_set(error, "there is no static cgrec for %s", machine);
	return board_build_advise(build, error);
}

void board_build_fini(struct board_build *build)
{
	free(build->path);
}

bool board_build_advise(const struct board_build *build, struct error *error)
{
	if (!build->name)
		return error_remedy(error, "link one statically, save it as FOLDER/MACHINE/cgrec "
					   "with the name that 'uname -m' prints there, and "
					   "set " FOLDER_VARIABLE "=FOLDER");
	return error_remedy(error,
			    "in cgprof's source, run 'scripts/cross-build %s'; for an installed "
			    "cgrec, also run 'make install-static', or set " FOLDER_VARIABLE
			    " to that source folder",
			    build->name);
}
