#include "image/elf/embedded.h"

#include "base/text.h"

#include <inttypes.h>
#include <unistd.h>

#define OFFSET_MARK "!0x"

enum {
	HEAD_SIZE = 4096, /* also the smallest page */
	/* How far code may lie behind its header. JIT compilers map many parts of unlinked files.
	 */
	REACH = 256 * 1024 * 1024,
	UNLINKED_REACH = 256 * 1024,
};

uint64_t embedded_offset(const char *path, size_t *outer_length)
{
	const char *mark = strrchr(path, OFFSET_MARK[0]);
	char *end = NULL;
	const uint64_t offset =
		mark && text_starts_with(mark, OFFSET_MARK) ? strtoull(mark + 1, &end, 16) : 0;
	const bool is_embedded = offset && !*end && offset % HEAD_SIZE == 0;

	*outer_length = is_embedded ? (size_t)(mark - path) : strlen(path);
	return is_embedded ? offset : 0;
}

static struct elf_file *read_head(int fd, const char *path, uint64_t start)
{
	void *bytes = xmalloc(HEAD_SIZE);
	const ssize_t got = pread(fd, bytes, HEAD_SIZE, (off_t)start);
	struct error ignored;

	return elf_file_adopt(bytes, (size_t)MAX(got, 0), path, &ignored);
}

/* A mapping starts at a page, which the segment's alignment bounds. */
static bool has_code_at(const struct elf_file *head, uint64_t offset)
{
	vector_for_each(segment, &head->segments) {
		const uint64_t lead = segment->offset % MAX(segment->alignment, HEAD_SIZE);

		if (segment->type == PT_LOAD && segment->flags & PF_X &&
		    offset - (segment->offset - lead) < lead + segment->file_size)
			return true;
	}
	return false;
}

static struct elf_file *find_inner(int fd, const char *path, uint64_t offset)
{
	struct stat status;

	if (fstat(fd, &status) != 0)
		return NULL;
	for (uint64_t start = offset - offset % HEAD_SIZE;
	     start && offset - start <= (status.st_nlink ? REACH : UNLINKED_REACH);
	     start -= HEAD_SIZE) {
		if (!elf_starts_at(fd, start))
			continue;
		AUTO_FREE char *name = xasprintf("%s" OFFSET_MARK "%" PRIx64, path, start);
		struct elf_file *head = read_head(fd, name, start);

		if (head && has_code_at(head, offset - start))
			return head;
		elf_file_free(head);
	}
	return NULL;
}

struct elf_file *embedded_find(int fd, const char *path, uint64_t offset)
{
	CLEANUP(elf_file_freep) struct elf_file *outer = read_head(fd, path, 0);
	CLEANUP(elf_file_freep)
	struct elf_file *inner =
		outer && has_code_at(outer, offset) ? NULL : find_inner(fd, path, offset);
	struct elf_file **head = inner ? &inner : &outer, *found = *head;
	struct error ignored;

	if (found && !*found->build_id)
		return elf_file_map(fd, found->path, &ignored);
	*head = NULL;
	return found;
}
