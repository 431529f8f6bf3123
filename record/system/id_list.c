#include "record/system/id_list.h"

#include "base/number.h"
#include "record/system/folder_list.h"

enum {
	HIGHEST_CPU = 8191
};

bool id_list_has(const id_list *list, uint32_t id)
{
	vector_for_each(item, list)
		if (*item == id)
			return true;
	return false;
}

static bool parse(const char *text, bool ranges, uint64_t least, uint64_t most, id_list *list,
		  struct error *error)
{
	AUTO_FREE char *copy = xstrdup(text);

	for (char *rest = copy, *item; (item = strsep(&rest, ","));) {
		char *dash = ranges ? strchr(item, '-') : NULL;
		uint64_t first, last;

		if (dash)
			*dash = '\0';
		if (!number_parse(item, least, most, &first, error) ||
		    !number_parse(dash ? dash + 1 : item, first, most, &last, error))
			return false;
		for (uint64_t id = first; id <= last; id++)
			if (!id_list_has(list, (uint32_t)id))
				vector_push(list, (uint32_t)id);
	}
	return true;
}

bool id_list_parse_tasks(const char *text, id_list *list, struct error *error)
{
	return parse(text, false, 1, INT32_MAX, list, error);
}

bool id_list_parse_cpus(const char *text, id_list *list, struct error *error)
{
	return parse(text, true, 0, HIGHEST_CPU, list, error);
}

bool id_list_read_folder(const char *path, id_list *list)
{
	CLEANUP(name_list_fini) name_list names = { 0 };
	const bool read = folder_list(path, "[0-9]*", &names);

	vector_for_each(name, &names)
		vector_push(list, (uint32_t)strtoul(*name, NULL, 10));
	return read;
}
