#include "record/system/library.h"

#include "base/file.h"
#include "base/memory.h"

#include <config.h>
#include <library_folder.h>
#include <stdlib.h>
#include <string.h>

static char *find_in(const char *folder, const char *subfolder, const char *name)
{
	AUTO_FREE char *path = xasprintf("%s/%s/%s", folder, subfolder, name);

	return realpath(path, NULL);
}

char *library_find(const char *name, const char *variable, struct error *error)
{
	static const char *const from_program[] = { ".", "../lib/" PACKAGE_TARNAME };
	const char *chosen = getenv(variable);
	AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
	char *found = chosen ? realpath(chosen, NULL) : NULL;

	if (program)
		*strrchr(program, '/') = '\0';
	for (size_t i = 0; !chosen && !found && program && i < ARRAY_COUNT(from_program); i++)
		found = find_in(program, from_program[i], name);
	if (!chosen && !found)
		found = find_in(LIBRARY_FOLDER, ".", name);
	if (!found) {
		error_set(error, "cannot find %s", chosen ? chosen : name);
		error_remedy(error, "copy it beside cgrec, or set %s to its path", variable);
	}
	return found;
}

char *library_path_of_descriptor(int fd)
{
	AUTO_FREE char *self = realpath("/proc/self", NULL);

	return xasprintf("%s/fd/%d", self ? self : "/proc/self", fd);
}

char *library_path_for_loader(const char *path, int *fd, struct error *error)
{
	/* The loader splits its list at the first two, and expands the third. */
	if (!strpbrk(path, ": $"))
		return xstrdup(path);
	*fd = file_open_regular(path, NULL, error);
	return *fd < 0 ? NULL : library_path_of_descriptor(*fd);
}
