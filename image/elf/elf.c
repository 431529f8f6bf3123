#include "image/elf/elf.h"

#include "base/file.h"
#include "base/text.h"
#include "image/elf/embedded.h"
#include "image/elf/headers.h"
#include "image/elf/unpack.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

static struct elf_file *elf_file_new(const void *bytes, size_t size, const char *path)
{
	struct elf_file *file = xcalloc(1, sizeof *file);

	file->path = xstrdup(path);
	file->bytes = bytes;
	file->size = size;
	file->author = ANY_USER;
	return file;
}

static struct elf_file *read_or_free(struct elf_file *file, struct error *error)
{
	if (elf_headers_read(file))
		return file;
	error_set(error, "%s is not an ELF file", file->path);
	elf_file_free(file);
	return NULL;
}

bool elf_starts_at(int fd, uint64_t offset)
{
	char magic[SELFMAG];

	return pread(fd, magic, SELFMAG, (off_t)offset) == SELFMAG &&
	       memcmp(magic, ELFMAG, SELFMAG) == 0;
}

/* An embedded file runs to the end of the outer one, unless `fd` is a copy of it alone. */
static struct elf_file *map_bytes(int fd, const char *path, struct error *error)
{
	size_t outer_length;
	const uint64_t offset = embedded_offset(path, &outer_length);
	const off_t start = offset && elf_starts_at(fd, offset) ? (off_t)offset : 0;
	struct stat status;

	if (fstat(fd, &status) != 0 || status.st_size - start < EI_NIDENT ||
	    (uint64_t)(status.st_size - start) > SIZE_MAX / 2) {
		error_set(error, "%s is not an ELF file", path);
		return NULL;
	}
	const size_t size = (size_t)(status.st_size - start);
	/* The kernel plants a uprobe's breakpoint in every private mapping of the probed file. */
	const void *bytes = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, start);

	if (bytes == MAP_FAILED)
		bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, start);
	if (bytes == MAP_FAILED) {
		error_set_system(error, errno, "cannot map %s", path);
		return NULL;
	}
	struct elf_file *file = elf_file_new(bytes, size, path);

	file->is_mapped = true;
	file->modified_ns = modified_ns(&status);
	file->stamp = file_stamp(&status);
	file->author = file_author(&status);
	return file;
}

struct elf_file *elf_file_map(int fd, const char *path, struct error *error)
{
	struct elf_file *file = map_bytes(fd, path, error);

	return file ? read_or_free(file, error) : NULL;
}

struct elf_file *elf_file_adopt(void *bytes, size_t size, const char *name, struct error *error)
{
	return read_or_free(elf_file_new(bytes, size, name), error);
}

struct elf_file *elf_file_unpack(struct cursor packed, const char *name, struct error *error)
{
	size_t size;
	void *bytes = unpack_all(packing_detect(packed), packed, &size, error);

	if (bytes)
		return elf_file_adopt(bytes, size, name, error);
	error_context(error, "%s", name);
	return NULL;
}

struct elf_file *elf_file_open(const char *path, struct error *error)
{
	size_t length;
	const bool is_embedded = embedded_offset(path, &length) && access(path, F_OK) != 0;
	AUTO_FREE char *outer = xstrndup(path, length);
	CLEANUP(file_closep)
	const int fd = file_open_regular(is_embedded ? outer : path, NULL, error);
	struct elf_file *file = fd < 0 ? NULL : map_bytes(fd, path, error);

	if (!file)
		return NULL;
	const struct cursor bytes = elf_file_at_offset(file, 0);

	if (packing_detect(bytes) == PACKING_NONE)
		return read_or_free(file, error);
	struct elf_file *unpacked = elf_file_unpack(bytes, path, error);

	elf_file_free(file);
	return unpacked;
}

void elf_file_free(struct elf_file *file)
{
	if (!file)
		return;
	if (file->is_mapped)
		munmap((void *)file->bytes, file->size);
	else
		free((void *)file->bytes);
	vector_fini(&file->segments);
	vector_fini(&file->sections);
	free(file->path);
	free(file);
}

static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

Elf *elf_file_new_handle(const struct elf_file *file)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, start_libelf);
	return elf_memory((char *)file->bytes, file->size);
}

const struct elf_section *elf_file_section(const struct elf_file *file, const char *name)
{
	vector_for_each(section, &file->sections)
		if (section->type != SHT_NOBITS && section->size && text_equal(section->name, name))
			return section;
	return NULL;
}

const struct elf_section *elf_file_debug_section(const struct elf_file *file, const char *name)
{
	AUTO_FREE char *plain = xasprintf(".debug_%s", name);
	AUTO_FREE char *compressed = xasprintf(".zdebug_%s", name);
	const struct elf_section *section = elf_file_section(file, plain);

	return section ? section : elf_file_section(file, compressed);
}

const struct elf_segment *elf_file_segment(const struct elf_file *file, uint32_t type)
{
	vector_for_each(segment, &file->segments)
		if (segment->type == type)
			return segment;
	return NULL;
}

/* At most `size` bytes: a file that was cut short gives what it still has. */
static struct cursor bytes_at(const struct elf_file *file, uint64_t offset, uint64_t size)
{
	struct cursor bytes = cursor_over(file->bytes, file->size);

	bytes.big_endian = file->big_endian;
	cursor_skip(&bytes, offset);
	if (!size || !cursor_left(&bytes))
		cursor_fail(&bytes);
	return cursor_take(&bytes, MIN(size, cursor_left(&bytes)));
}

struct cursor elf_file_section_bytes(const struct elf_file *file, const struct elf_section *section)
{
	if (!section || section->type == SHT_NOBITS)
		return bytes_at(file, 0, 0);
	return bytes_at(file, section->offset, section->size);
}

struct cursor elf_file_linked_bytes(const struct elf_file *file, const struct elf_section *section)
{
	const bool is_linked = section && section->link && section->link < file->sections.count;

	return elf_file_section_bytes(file,
				      is_linked ? &file->sections.items[section->link] : NULL);
}

struct cursor elf_file_at_offset(const struct elf_file *file, uint64_t offset)
{
	return bytes_at(file, offset, file->size);
}

static const struct elf_segment *segment_at(const struct elf_file *file, uint64_t address)
{
	vector_for_each(segment, &file->segments)
		if (segment->type == PT_LOAD && address - segment->address < segment->file_size)
			return segment;
	return NULL;
}

struct cursor elf_file_at_address(const struct elf_file *file, uint64_t address)
{
	const struct elf_segment *segment = segment_at(file, address);

	if (!segment)
		return bytes_at(file, 0, 0);
	const uint64_t inside = address - segment->address;

	return bytes_at(file, segment->offset + inside, segment->file_size - inside);
}

struct code elf_file_code_at(const struct elf_file *file, uint64_t address)
{
	const struct elf_segment *segment = segment_at(file, address);

	if (!segment)
		return (struct code){ 0 };
	const struct cursor bytes = bytes_at(file, segment->offset, segment->file_size);

	return (struct code){ .bytes = bytes.at,
			      .size = cursor_left(&bytes),
			      .address = segment->address };
}

/*
 * A debug file has lost the offsets of its segments, but linkers put each one at the first offset
 * that is congruent to its address.
 */
static bool original_offset_to_address(const struct elf_file *file, uint64_t offset,
				       uint64_t *address)
{
	uint64_t start = 0;

	vector_for_each(segment, &file->segments) {
		if (segment->type != PT_LOAD)
			continue;
		start += (segment->address - start) % MAX(segment->alignment, 1);
		if (offset - start < segment->memory_size) {
			*address = segment->address + (offset - start);
			return segment->flags & PF_X;
		}
		start += segment->memory_size;
	}
	return false;
}

bool elf_file_offset_to_address(const struct elf_file *file, uint64_t offset, uint64_t *address)
{
	if (file->is_debug_only)
		return original_offset_to_address(file, offset, address);
	vector_for_each(segment, &file->segments) {
		if (segment->type == PT_LOAD && offset - segment->offset < segment->file_size) {
			*address = segment->address + (offset - segment->offset);
			return true;
		}
	}
	return false;
}

bool elf_file_address_to_offset(const struct elf_file *file, uint64_t address, uint64_t *offset)
{
	const struct elf_segment *segment = segment_at(file, address);

	if (segment)
		*offset = segment->offset + (address - segment->address);
	return segment;
}

const struct elf_section *elf_file_code_section(const struct elf_file *file, uint64_t address)
{
	vector_for_each(section, &file->sections)
		if (elf_section_is_code(section) && address - section->address < section->size)
			return section;
	return NULL;
}

void elf_file_release_pages(const struct elf_file *file)
{
	if (file->is_mapped)
		madvise((void *)file->bytes, file->size, MADV_DONTNEED);
}
