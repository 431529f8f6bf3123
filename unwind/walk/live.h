/* The memory of a process that is running now. Reading it neither stops nor signals the process. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct iovec;

enum {
	SMALLEST_PAGE = 4096
};

/* Reads up to the first page that cannot be read, and returns how many bytes that was. */
size_t live_read(uint32_t tid, uint64_t address, void *into, size_t size);

/* The same for several pieces, which it puts end to end. */
size_t live_read_pieces(uint32_t tid, const struct iovec *pieces, size_t count, void *into,
			size_t size);

/* Whether the kernel refuses to let this user read the process. */
bool live_is_forbidden(uint32_t tid, uint64_t address);

#define LIVE_FORBIDDEN_TEXT                                                                        \
	"cgrec may not read its memory; record as root, or run: sudo sysctl "                      \
	"kernel.yama.ptrace_scope=0"

/*
 * The kernel's dump stops at the first page that the thread never touched, such as the inside of
 * a large local array. Reading a byte of each page maps the zero page there for later dumps.
 */
void live_touch(uint32_t tid, uint64_t address, size_t size);
