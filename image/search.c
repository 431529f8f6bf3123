#include "image/search.h"

#include "base/macros.h"

#include <sys/stat.h>

void search_fini(struct search *search)
{
	vector_fini(&search->debug_dirs);
	vector_fini(&search->module_paths);
	vector_fini(&search->source_dirs);
}

/* Takes over the path, and gives it back if a regular file is there. */
static char *if_regular(char *path)
{
	struct stat status;

	if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
		return path;
	free(path);
	return NULL;
}

char *search_source_file(const struct search *search, const char *path)
{
	char *found = NULL;

	/* The longest ending first, in every folder, since base names repeat. */
	for (const char *ending = path; ending; ending = strchr(ending, '/')) {
		ending += strspn(ending, "/");
		vector_for_each(folder, &search->source_dirs)
			if ((found = if_regular(xasprintf("%s/%s", *folder, ending))))
				return found;
	}
	if (search->symfs)
		found = if_regular(xasprintf("%s/%s", search->symfs, path));
	return found ? found : if_regular(xstrdup(path));
}
