#include "record/ptrace/code_files.h"

#include "arch/arch.h"
#include "base/cursor.h"
#include "base/hash.h"
#include "base/sorted.h"
#include "record/procfs.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

/* Following such a link takes a capability, but reading it does not. */
static uint64_t hash_link(uint32_t tid, const struct code_file *file)
{
	char link[80], target[PATH_MAX];

	snprintf(link, sizeof link, "/proc/%u/map_files/%" PRIx64 "-%" PRIx64, tid, file->start,
		 file->end);

	const ssize_t size = readlink(link, target, sizeof target);

	return size > 0 ? hash_bytes(target, (size_t)size) : 0;
}

void code_files_list(code_file_list *files, uint32_t tid, const char *code_map)
{
	AUTO_FREE char *copy = xstrdup(code_map);
	struct mapping mapping;

	files->count = 0;
	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		if (!procfs_parse_mapping(line, &mapping) || !mapping.inode)
			continue;

		struct code_file file = { mapping.start, mapping.start + mapping.length };

		file.link_hash = hash_link(tid, &file);
		vector_push(files, file);
	}
}

static void doubt_file_at(code_file_list *files, uint64_t address)
{
	if (address < files->items[0].start || address >= vector_last(files).end)
		return;

	struct code_file *file = &files->items[sorted_count_through(files, address) - 1];

	file->is_in_doubt |= address < file->end;
}

/* Any word may be a return address: only the walk knows, and it comes later. */
static void doubt_files_in(code_file_list *files, const struct user_state *state)
{
	const struct arch *arch = arch_by_id(state->arch);

	for (size_t i = 0; i < REGISTER_LIMIT; i++)
		doubt_file_at(files, state->registers.value[i] & ~arch->pointer_mask);
	if (!state->dump_size)
		return;
	for (struct cursor dump = cursor_over(state->dump, state->dump_size);
	     cursor_left(&dump) >= arch->word_size;)
		doubt_file_at(files, cursor_word(&dump, arch->word_size) & ~arch->pointer_mask);
}

bool code_files_are_outdated(code_file_list *files, uint32_t tid, const struct user_state *state)
{
	bool outdated = false;

	if (state && files->count)
		doubt_files_in(files, state);
	vector_for_each(file, files) {
		if (!state || file->is_in_doubt)
			outdated = outdated || hash_link(tid, file) != file->link_hash;
		file->is_in_doubt = false;
	}
	return outdated;
}
