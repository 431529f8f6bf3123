#include "image/store/moved_text.h"

#include "image/store/process.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>

enum {
	PROBE_COUNT = 16,
	PROBE_SIZE = 256,
};

/* Zeros prove nothing: they are padding in the file, and what is not copied yet in memory. */
static void probe(uint32_t pid, uint64_t address, struct cursor code, unsigned *compared,
		  unsigned *equal)
{
	static const uint8_t zeros[PROBE_SIZE];
	uint8_t bytes[PROBE_SIZE];
	const size_t size = MIN(cursor_left(&code), PROBE_SIZE);
	const struct iovec local = { .iov_base = bytes, .iov_len = size };
	const struct iovec remote = { .iov_base = (void *)(uintptr_t)address, .iov_len = size };

	if (process_vm_readv((pid_t)pid, &local, 1, &remote, 1, 0) != (ssize_t)size ||
	    memcmp(bytes, zeros, size) == 0)
		return;
	for (size_t i = 0; i < size; i++) {
		*compared += code.at[i] || bytes[i];
		*equal += code.at[i] && code.at[i] == bytes[i];
	}
}

enum likeness moved_text_compare(uint32_t pid, const struct mapping *range,
				 const struct elf_file *file)
{
	unsigned compared = 0, equal = 0;

	vector_for_each(segment, &file->segments) {
		const uint64_t first = MAX(segment->offset, range->offset);
		const uint64_t end =
			MIN(segment->offset + segment->file_size, range->offset + range->length);

		if (segment->type != PT_LOAD || !(segment->flags & PF_X))
			continue;
		for (uint64_t at = first; at < end;
		     at += (end - first) / PROBE_COUNT + PROBE_SIZE) {
			struct cursor code = elf_file_at_offset(file, at);

			probe(pid, range->start + (at - range->offset),
			      cursor_take(&code, MIN(cursor_left(&code), end - at)), &compared,
			      &equal);
		}
	}
	if (!compared)
		return LIKENESS_UNKNOWN;
	/* Breakpoints and relocations change a few bytes. */
	return equal >= compared - compared / 8 ? LIKENESS_SAME : LIKENESS_OTHER;
}

/* False unless the line of /proc/PID/maps is of a file. The path points into the line. */
static bool parse_line(char *line, struct mapping *mapping)
{
	unsigned major, minor;
	uint64_t end;
	int path_at = 0;

	*mapping = (struct mapping){ 0 };
	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64 " %x:%x %" SCNu64 " %n",
		   &mapping->start, &end, &mapping->offset, &major, &minor, &mapping->inode,
		   &path_at) != 6)
		return false;
	line[strcspn(line, "\n")] = '\0';
	mapping->length = end - mapping->start;
	mapping->device = makedev(major, minor);
	mapping->path = line + path_at;
	return mapping->inode && mapping->path[0] == '/';
}

/* A page of the file can belong to two segments, so each is tried as the neighbour's. */
static bool is_moved_from(uint32_t pid, struct mapping neighbour, struct mapping *mapping)
{
	CLEANUP(mapped_file_fini) struct mapped_file opened = { .fd = -1 };
	struct error ignored;

	if (!process_open_mapped_file(pid, &neighbour, 0, &opened))
		return false;
	CLEANUP(elf_file_freep)
	struct elf_file *file = elf_file_map(opened.fd, neighbour.path, &ignored);

	for (size_t i = 0; file && i < file->segments.count; i++) {
		const struct elf_segment *own = &file->segments.items[i];
		const uint64_t address = mapping->start - neighbour.start + neighbour.offset -
					 own->offset + own->address;

		if (own->type != PT_LOAD || neighbour.offset >= own->offset + own->file_size ||
		    neighbour.offset + neighbour.length <= own->offset)
			continue;
		vector_for_each(code, &file->segments) {
			struct mapping moved = neighbour;

			moved.start = mapping->start;
			moved.length = mapping->length;
			moved.offset = address - code->address + code->offset;
			if (code->type == PT_LOAD && code->flags & PF_X &&
			    moved_text_compare(pid, &moved, file) == LIKENESS_SAME) {
				*mapping = moved;
				return true;
			}
		}
	}
	return false;
}

char *moved_text_find_origin(uint32_t pid, struct mapping *mapping)
{
	AUTO_FREE char *name = xasprintf("/proc/%u/maps", pid);
	AUTO_FREE char *line = NULL;
	AUTO_FREE char *before = NULL;
	FILE *maps = fopen(name, "re");
	struct mapping next, previous = { 0 };
	bool has_next = false;
	size_t size = 0;

	while (maps && !has_next && getline(&line, &size, maps) > 0) {
		if (!parse_line(line, &next))
			continue;
		has_next = next.start >= mapping->start + mapping->length;
		if (next.start < mapping->start) {
			free(before);
			previous = next;
			previous.path = before = xstrdup(next.path);
		}
	}
	if (maps)
		fclose(maps);
	if (!(before && is_moved_from(pid, previous, mapping)) &&
	    !(has_next && is_moved_from(pid, next, mapping)))
		return NULL;
	char *path = xstrdup(mapping->path);

	mapping->path = path;
	return path;
}
