/* What /proc tells about a process that is being recorded. It may be gone at any moment. */
#pragma once

#include "image/elf/elf.h"
#include "libsample/event.h"

struct process_identity {
	uint32_t inner_pid; /* as it knows itself, in its own pid namespace */
	uid_t user;
	uint64_t started_ns; /* on the wall clock */
};

/* Leaves what it cannot read as it is. */
void process_read_identity(uint32_t pid, struct process_identity *identity);

/* False only if this boot began before that wall-clock time, and has given out no pid twice. */
bool process_pids_may_repeat_since(uint64_t time_ns);

/* False once it has exited, even if it has not been waited for. */
bool process_has_memory(uint32_t pid);

/* Whether it is in another time namespace, where CLOCK_MONOTONIC has an offset. */
bool process_has_own_clock(uint32_t pid);

/* A descriptor of its root folder if it has its own root or mounts; else -1. */
int process_open_foreign_root(uint32_t pid);

/* A file that was found to be the one that a mapping names. */
struct mapped_file {
	int fd;
	struct stat status;
};

void mapped_file_fini(struct mapped_file *file);

/* The generation of its inode, or 0 where the file system tells none. */
uint32_t mapped_file_generation(int fd);

/* Whether the file has the mapping's inode, and not merely its number. */
bool mapped_file_has_inode(int fd, const struct stat *status, const struct mapping *mapping);

/* Whether a file's time lies after `mapped_ns`, which is on CLOCK_MONOTONIC, or 0 if unknown. */
bool file_time_is_after(struct timespec time, uint64_t mapped_ns);

/*
 * Opens the mapping's file even if it is deleted, replaced, in a memfd or in a container. It is
 * refused if it may have changed since `mapped_ns`.
 */
bool process_open_mapped_file(uint32_t pid, const struct mapping *mapping, uint64_t mapped_ns,
			      struct mapped_file *file);

/* Only a 64-bit process has its vDSO above 4 GB. */
static inline bool vdso_has_our_word_size(const struct mapping *mapping)
{
	return (mapping->start > UINT32_MAX) == (sizeof(void *) == 8);
}

/* The vDSO of this program itself, or NULL. */
struct elf_file *process_own_vdso(void);

/* That of a process, which differs if its word size does, or NULL. */
struct elf_file *process_read_vdso(uint32_t pid, const struct mapping *mapping);
