#include "record/output/file_series.h"

#include "base/number.h"
#include "base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

static char *name_of(const struct folder *folder, uint32_t number)
{
	return xasprintf("%s.%03u", folder->name, number);
}

static bool parse_name(const struct folder *folder, const char *name, uint32_t *number)
{
	const char *dot = strrchr(name, '.');
	struct error ignored;
	uint64_t value;

	if (!dot || !number_parse(dot + 1, 0, INT32_MAX, &value, &ignored))
		return false;
	*number = (uint32_t)value;

	AUTO_FREE char *expected = name_of(folder, *number);

	return text_equal(name, expected);
}

static int compare_numbers(const void *left, const void *right)
{
	return COMPARE(((const struct series_file *)left)->number,
		       ((const struct series_file *)right)->number);
}

void file_series_init(struct file_series *series, const struct folder *folder)
{
	DIR *listing = fdopendir(openat(folder->fd, ".", O_DIRECTORY | O_CLOEXEC));

	*series = (struct file_series){ 0 };
	if (!listing)
		return;
	for (const struct dirent *entry; (entry = readdir(listing));) {
		uint32_t number;

		if (parse_name(folder, entry->d_name, &number)) {
			series->next = MAX(series->next, number + 1);
			if (folder_examine(folder, entry->d_name) == ENTRY_RECORDING)
				vector_push(&series->files,
					    (struct series_file){ .number = number });
		}
	}
	closedir(listing);
	vector_sort(&series->files, compare_numbers);
}

void file_series_fini(struct file_series *series)
{
	vector_fini(&series->files);
}

char *file_series_add(struct file_series *series, const struct folder *folder)
{
	vector_push(&series->files, (struct series_file){ .number = series->next, .is_own = true });
	return name_of(folder, series->next++);
}

void file_series_discard_own(struct file_series *series)
{
	vector_for_each(file, &series->files)
		file->is_discarded = file->is_own;
}

static bool try_to_delete(const struct folder *folder, uint32_t number, const struct hook *hook)
{
	AUTO_FREE char *name = name_of(folder, number);

	if (hook_needs(hook, name))
		return false;
	/* It may be gone already: an --on-rotate program is free to move its file. */
	unlinkat(folder->fd, name, 0);
	return true;
}

bool file_series_prune(struct file_series *series, const struct folder *folder, size_t keep,
		       const struct hook *hook)
{
	size_t newer = 0, left = 0;
	bool is_done = true;

	vector_for_each(file, &series->files)
		newer += !file->is_discarded;
	vector_for_each(file, &series->files) {
		newer -= !file->is_discarded;
		if (file->is_discarded || (keep && newer >= keep)) {
			if (try_to_delete(folder, file->number, hook))
				continue;
			is_done = false;
		}
		series->files.items[left++] = *file;
	}
	series->files.count = left;
	return is_done;
}
