#include "record/preload/program.h"

#include "arch/host.h"
#include "record/preload/kernel_call.h"
#include "record/preload/pool.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/stat.h>

enum {
	HEAD_SIZE = 256, /* what the kernel reads of a script */
	SCRIPT_DEPTH_LIMIT = 4,
	DYNAMIC_ENTRY_LIMIT = 1024,
	SANITIZER_SEARCH_LIMIT = 32 * 1024, /* the names that a program lacks come first */
	ADDED_ENTRIES = 2,
};

static long read_at(long fd, uint64_t offset, void *into, size_t size)
{
	return kernel_call(SYS_lseek, fd, offset, SEEK_SET) < 0
		       ? -1
		       : kernel_call(SYS_read, fd, into, size);
}

static bool read_whole(long fd, uint64_t offset, void *into, size_t size)
{
	return read_at(fd, offset, into, size) == (long)size;
}

static bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* A loader that a program brings along would mix its own libc with parts of the system's. */
static bool is_system_loader(const char *path)
{
	return strstr(path, "/ld-musl-") ||
	       (strstr(path, HOST_GLIBC_LOADER) &&
		(starts_with(path, "/lib") || starts_with(path, "/usr/lib") ||
		 starts_with(path, "/nix/store/") || starts_with(path, "/gnu/store/")));
}

/* ASan's runtime must be the first library, and ends the program if another comes before it. */
static bool names_sanitizer(const char *text)
{
	return strstr(text, "san.so") || strstr(text, "libclang_rt.");
}

static bool read_segment(long fd, const ElfW(Ehdr) * header, size_t index, ElfW(Phdr) * segment)
{
	return index < header->e_phnum &&
	       read_whole(fd, header->e_phoff + index * sizeof *segment, segment, sizeof *segment);
}

static uint64_t offset_of_address(long fd, const ElfW(Ehdr) * header, uint64_t address)
{
	ElfW(Phdr) segment = { 0 };

	for (size_t i = 0; read_segment(fd, header, i, &segment); i++)
		if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
			return address - segment.p_vaddr + segment.p_offset;
	return 0;
}

struct dynamic_section {
	uint64_t strings, strings_size; /* in the file */
	uint64_t first_library;		/* among the strings */
	bool has_preinit;
};

static struct dynamic_section read_dynamic(long fd, const ElfW(Ehdr) * header, uint64_t offset)
{
	struct dynamic_section section = { 0 };
	ElfW(Dyn) entry = { 0 };

	for (size_t i = 0; i < DYNAMIC_ENTRY_LIMIT; i++) {
		if (!read_whole(fd, offset + i * sizeof entry, &entry, sizeof entry) ||
		    entry.d_tag == DT_NULL)
			break;
		if (entry.d_tag == DT_STRTAB)
			section.strings = offset_of_address(fd, header, entry.d_un.d_ptr);
		if (entry.d_tag == DT_STRSZ)
			section.strings_size = entry.d_un.d_val;
		if (entry.d_tag == DT_NEEDED && !section.first_library)
			section.first_library = entry.d_un.d_val;
		section.has_preinit |= entry.d_tag == DT_PREINIT_ARRAY;
	}
	return section;
}

/* A runtime that is linked in starts before the C library, and cannot bear our functions then. */
static bool holds_sanitizer(long fd, const struct dynamic_section *section)
{
	static const char prefix[] = "__sanitizer_";
	char text[HEAD_SIZE];

	for (uint64_t at = 0;
	     section->has_preinit && at < section->strings_size && at < SANITIZER_SEARCH_LIMIT;
	     at += sizeof text - sizeof prefix) {
		const long size = read_at(fd, section->strings + at, text, sizeof text);

		for (long i = 0; i + (long)sizeof prefix <= size; i++)
			if (starts_with(text + i, prefix))
				return true;
	}
	return false;
}

static enum obstacle examine_elf(long fd, const ElfW(Ehdr) * header)
{
	uint64_t loader = 0, dynamic = 0;
	ElfW(Phdr) segment = { 0 };

	if (header->e_machine != HOST_ELF_MACHINE ||
	    header->e_ident[EI_CLASS] != (sizeof(long) == 8 ? ELFCLASS64 : ELFCLASS32))
		return OBSTACLE_FOREIGN;
	for (size_t i = 0; !(loader && dynamic) && read_segment(fd, header, i, &segment); i++)
		if (segment.p_type == PT_INTERP)
			loader = segment.p_offset;
		else if (segment.p_type == PT_DYNAMIC)
			dynamic = segment.p_offset;

	/* With no library, it is in Go or the like, and has threads and signals of its own. */
	const struct dynamic_section section =
		loader ? read_dynamic(fd, header, dynamic) : (struct dynamic_section){ 0 };
	char name[HEAD_SIZE] = "";

	if (!section.strings || !section.first_library)
		return OBSTACLE_STATIC;
	read_at(fd, loader, name, sizeof name - 1);
	if (!is_system_loader(name))
		return OBSTACLE_FOREIGN;
	read_at(fd, section.strings + section.first_library, name, sizeof name - 1);
	return names_sanitizer(name) || holds_sanitizer(fd, &section) ? OBSTACLE_SANITIZED
								      : OBSTACLE_NONE;
}

/* The mode, or 0. With 64-bit offsets, libc's struct is the kernel's on these architectures. */
static mode_t mode_of(const char *path)
{
	struct stat64 status = { 0 };

#ifdef SYS_fstatat64
	kernel_call(SYS_fstatat64, AT_FDCWD, path, &status);
#else
	kernel_call(SYS_newfstatat, AT_FDCWD, path, &status);
#endif
	return status.st_mode;
}

bool program_is_runnable(const char *path)
{
	return S_ISREG(mode_of(path)) && kernel_call(SYS_faccessat, AT_FDCWD, path, X_OK) == 0;
}

/* Sets `interpreter` for a script, and then the result says nothing. */
static enum obstacle examine_file(const char *path, char interpreter[static HEAD_SIZE])
{
	union {
		ElfW(Ehdr) elf;
		char text[HEAD_SIZE];
	} head = { .text = "" };

	if (!program_is_runnable(path))
		return OBSTACLE_NOT_RUNNABLE;
	if ((mode_of(path) & (S_ISUID | S_ISGID)) ||
	    kernel_call(SYS_getxattr, path, "security.capability") > 0)
		return OBSTACLE_PRIVILEGED;

	const long fd = kernel_call(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0)
		return OBSTACLE_PRIVILEGED;

	const long size = read_at(fd, 0, &head, sizeof head - 1);
	const enum obstacle obstacle =
		starts_with(head.text, ELFMAG) ? examine_elf(fd, &head.elf) : OBSTACLE_FOREIGN;

	kernel_call(SYS_close, fd);
	if (starts_with(head.text, "#!")) {
		const char *at = head.text + 2;

		while (*at == ' ' || *at == '\t')
			at++;
		while (*at && *at != ' ' && *at != '\t' && *at != '\n')
			*interpreter++ = *at++;
		*interpreter = '\0';
	} else if ((long)strlen(head.text) == size) {
		/* The kernel refuses plain text, and execvp then gives it to the shell. */
		stpcpy(interpreter, SHELL_PATH);
	}
	return obstacle;
}

enum obstacle program_examine(const char *path, char *const *environment)
{
	const long preload = environment_find(environment, PRELOAD_PREFIX);
	char interpreters[2][HEAD_SIZE];

	if (preload >= 0 && names_sanitizer(environment[preload]))
		return OBSTACLE_SANITIZED;
	if (environment_find(environment, "LD_TRACE_LOADED_OBJECTS=") >= 0)
		return OBSTACLE_NOT_RUNNABLE;
	/* The loader then takes the program for a set-ID one. */
	if (kernel_call(SYS_getuid) != kernel_call(SYS_geteuid) ||
	    kernel_call(SYS_getgid) != kernel_call(SYS_getegid))
		return OBSTACLE_PRIVILEGED;
	for (int depth = 0; depth <= SCRIPT_DEPTH_LIMIT; depth++) {
		char *interpreter = interpreters[depth % 2];

		*interpreter = '\0';

		const enum obstacle obstacle = examine_file(path, interpreter);

		if (!*interpreter)
			return obstacle;
		path = interpreter;
	}
	return OBSTACLE_NOT_RUNNABLE;
}

static size_t count_entries(char *const *environment)
{
	size_t count = 0;

	while (environment && environment[count])
		count++;
	return count;
}

long environment_find(char *const *environment, const char *prefix)
{
	long index = (long)count_entries(environment);

	while (--index >= 0 && !starts_with(environment[index], prefix))
		continue;
	return index;
}

size_t environment_room(char *const *environment, const struct injection *injection)
{
	const long preload = environment_find(environment, PRELOAD_PREFIX);
	const size_t text = sizeof PRELOAD_PREFIX ":" + strlen(injection->library) +
			    (preload < 0 ? 0 : strlen(environment[preload]));

	return count_entries(environment) + ADDED_ENTRIES + 1 + text / sizeof(char *) + 1;
}

char **environment_inject(char *const *environment, const struct injection *injection, char **room)
{
	const long preload = environment_find(environment, PRELOAD_PREFIX);
	const size_t count = count_entries(environment);
	char *entry = (char *)(room + count + ADDED_ENTRIES + 1);
	const char *rest = preload < 0 ? NULL : environment[preload] + strlen(PRELOAD_PREFIX);
	char *end = stpcpy(entry, PRELOAD_PREFIX);

	for (size_t i = 0; i < count; i++)
		room[i] = environment[i];
	/* Always two more entries: see environment_restore(). */
	room[count] = room[count + 1] = (char *)injection->pool_entry;
	room[count + ADDED_ENTRIES] = NULL;
	room[preload < 0 ? count : (size_t)preload] = entry;
	/* The sampler's library stays first, and so takes the heap's for part of the C library. */
	if (rest && environment_find(environment, SAMPLE_POOL_VARIABLE "=") >= 0) {
		while (*rest && *rest != ':')
			*end++ = *rest++;
		*end++ = ':';
		rest = *rest ? rest + 1 : NULL;
	}
	end = stpcpy(end, injection->library);
	if (rest)
		stpcpy(stpcpy(end, ":"), rest);
	return room;
}

void environment_restore(char **environment)
{
	const long preload = environment_find(environment, PRELOAD_PREFIX);
	size_t count = 0, kept = 0;

	if (preload < 0 || environment_find(environment, POOL_VARIABLE "=") < 0)
		return;

	char *rest = strstr(environment[preload], ":");

	/* The user's own list gets the prefix right before it; with none, the entry goes too. */
	environment[preload] = rest ? rest + 1 - strlen(PRELOAD_PREFIX) : (char *)POOL_VARIABLE "=";
	if (rest)
		*stpcpy(environment[preload], "LD_PRELOAD") = '=';
	for (; environment[count]; count++)
		if (!starts_with(environment[count], POOL_VARIABLE "="))
			environment[kept++] = environment[count];
	environment[kept] = NULL;
	/* Go and others look for the auxiliary vector right after the end, so the gap joins that.
	 */
	while (kept < count)
		environment[++kept] = (char *)AT_IGNORE;
}
