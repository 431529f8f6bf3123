#include "record/system/folder_list.h"

#include <dirent.h>
#include <fnmatch.h>

static int compare_names(const void *left, const void *right)
{
	return strverscmp(*(char *const *)left, *(char *const *)right);
}

bool folder_list(const char *path, const char *pattern, name_list *names)
{
	DIR *folder = opendir(path);

	if (!folder)
		return false;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (fnmatch(pattern, entry->d_name, FNM_PERIOD) == 0)
			vector_push(names, xstrdup(entry->d_name));
	closedir(folder);
	vector_sort(names, compare_names);
	return true;
}

void name_list_fini(name_list *names)
{
	vector_for_each(name, names)
		free(*name);
	vector_fini(names);
}
