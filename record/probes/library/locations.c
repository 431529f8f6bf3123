/* Turns addresses into files and offsets, reading the memory map when one is new. */
#include "record/probes/library/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum {
	RANGE_LIMIT = 4096,
	LOWEST_CODE_ADDRESS = 4096,
	READ_SIZE = 256, /* the caller may be on a small stack */
};

struct range {
	uintptr_t start;
	uintptr_t size;	   /* set last, and 0 once it is unmapped */
	uint64_t location; /* of `start`; 0 for anonymous code */
};

/* Only the mappings that calls have touched, which are few. A forked child keeps a copy. */
static struct {
	uint32_t count;
	struct range ranges[RANGE_LIMIT];
} known;

struct map_reader {
	int fd;
	long size;
	long position;
	char bytes[READ_SIZE];
};

static bool name_is(const struct count_name *name, const char *text)
{
	for (size_t i = 0; i < COUNT_NAME_SIZE && name->text[i] == text[i]; i++)
		if (!text[i])
			return true;
	return false;
}

uint32_t name_intern(struct count_table *table, const char *text, uint64_t device, uint64_t inode)
{
	const uint32_t count = __atomic_load_n(&table->name_count, __ATOMIC_RELAXED);

	for (uint32_t i = 0; i < MIN(count, COUNT_NAME_LIMIT); i++) {
		const struct count_name *name = &table->names[i];

		if (__atomic_load_n(&name->is_ready, __ATOMIC_ACQUIRE) && name->inode == inode &&
		    name->device == device && name_is(name, text))
			return i + 1;
	}

	const uint32_t index = __atomic_fetch_add(&table->name_count, 1, __ATOMIC_RELAXED);

	if (index >= COUNT_NAME_LIMIT)
		return 0;

	struct count_name *name = &table->names[index];

	name->device = device;
	name->inode = inode;
	name->pid = (uint32_t)syscall(SYS_getpid);
	for (size_t i = 0; i + 1 < COUNT_NAME_SIZE && text[i]; i++)
		name->text[i] = text[i];
	__atomic_store_n(&name->is_ready, true, __ATOMIC_RELEASE);
	return index + 1;
}

/* 0 at the end. */
static char read_character(struct map_reader *reader)
{
	if (reader->position >= reader->size) {
		reader->size = syscall(SYS_read, reader->fd, reader->bytes, sizeof reader->bytes);
		reader->position = 0;
	}
	if (reader->size <= 0)
		return '\0';
	return reader->bytes[reader->position++];
}

/* Also consumes the character after the number. */
static uint64_t read_number(struct map_reader *reader, unsigned base)
{
	for (uint64_t number = 0;;) {
		const char digit = read_character(reader);

		if (digit >= '0' && digit <= '9')
			number = number * base + (unsigned)(digit - '0');
		else if (digit >= 'a' && digit <= 'f')
			number = number * base + (unsigned)(digit - 'a' + 10);
		else
			return number;
	}
}

static void skip_past(struct map_reader *reader, char last)
{
	for (char character; (character = read_character(reader)) && character != last;)
		;
}

/* Reads the rest of "START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH". */
static uint64_t read_location(struct count_table *table, struct map_reader *reader)
{
	char path[COUNT_NAME_SIZE];
	size_t length = 0;

	skip_past(reader, ' ');

	const uint64_t offset = read_number(reader, 16);
	const unsigned major = (unsigned)read_number(reader, 16);
	const unsigned minor = (unsigned)read_number(reader, 16);
	const uint64_t inode = read_number(reader, 10);

	for (char character; (character = read_character(reader)) && character != '\n';)
		if ((length || character != ' ') && length + 1 < sizeof path)
			path[length++] = character;
	path[length] = '\0';

	const uint64_t name = inode ? name_intern(table, path, makedev(major, minor), inode) : 0;

	return name ? name << LOCATION_OFFSET_BITS | offset : 0;
}

static bool read_range(struct count_table *table, uintptr_t address, struct range *range)
{
	struct map_reader reader;

	reader.fd = (int)syscall(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
	reader.size = reader.position = 0;
	/* After the main thread has exited, only the others have a map. */
	if (reader.fd >= 0 && !read_character(&reader)) {
		syscall(SYS_close, reader.fd);
		reader.fd = (int)syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/maps",
					 O_RDONLY | O_CLOEXEC);
	}
	if (reader.fd < 0)
		return false;
	reader.position = 0;
	for (;; skip_past(&reader, '\n')) {
		range->start = (uintptr_t)read_number(&reader, 16);
		range->size = (uintptr_t)read_number(&reader, 16) - range->start;
		if (!range->size || address - range->start < range->size)
			break;
	}
	range->location = range->size ? read_location(table, &reader) : 0;
	syscall(SYS_close, reader.fd);
	return range->size;
}

/* A library that is loaded again often comes back to its old place. */
static void remember(const struct range *range)
{
	uint32_t index = 0;

	while (index < MIN(known.count, RANGE_LIMIT) &&
	       (known.ranges[index].start != range->start ||
		known.ranges[index].location != range->location))
		index++;
	if (index == MIN(known.count, RANGE_LIMIT))
		index = __atomic_fetch_add(&known.count, 1, __ATOMIC_RELAXED);
	if (index >= RANGE_LIMIT)
		return;
	known.ranges[index].start = range->start;
	known.ranges[index].location = range->location;
	__atomic_store_n(&known.ranges[index].size, range->size, __ATOMIC_RELEASE);
}

static uint64_t location_in(const struct range *range, uintptr_t address)
{
	return range->location ? range->location + (address - range->start) : 0;
}

static __attribute__((noinline)) uint64_t learn_location(struct count_table *table,
							 uintptr_t address)
{
	const int saved_errno = errno;
	struct range range;
	const bool found = address >= LOWEST_CODE_ADDRESS && read_range(table, address, &range);

	errno = saved_errno;
	if (!found)
		return 0;
	remember(&range);
	return location_in(&range, address);
}

uint64_t location_of(struct count_table *table, uintptr_t address)
{
	const uint32_t count = __atomic_load_n(&known.count, __ATOMIC_RELAXED);

	for (const struct range *range = known.ranges;
	     range < known.ranges + MIN(count, RANGE_LIMIT); range++) {
		const uintptr_t size = __atomic_load_n(&range->size, __ATOMIC_ACQUIRE);

		if (address - range->start < size)
			return location_in(range, address);
	}
	return learn_location(table, address);
}

/* The next library may take the same addresses. */
EXPORTED int dlclose(void *handle)
{
	int (*real_dlclose)(void *) = (int (*)(void *))dlsym(RTLD_NEXT, "dlclose");
	const int result = real_dlclose(handle);
	const int saved_errno = errno;

	for (uint32_t i = 0; i < MIN(known.count, RANGE_LIMIT); i++) {
		struct range *range = &known.ranges[i];
		unsigned char resident;

		if (range->size && syscall(SYS_mincore, range->start, 1L, &resident) != 0)
			__atomic_store_n(&range->size, 0, __ATOMIC_RELEASE);
	}
	errno = saved_errno;
	return result;
}
