/*
 * The library that cgrec preloads to count calls inside a process.
 *
 * It runs at the entry of any function, also in a signal handler or in the program's own malloc.
 * So it takes no lock, leaves errno alone, and calls next to nothing of the C library, whose string
 * functions would also spoil arguments in vector registers.
 */
#pragma once

#include "base/macros.h"
#include "record/probes/table.h"

#include <stdbool.h>
#include <stddef.h>

#define EXPORTED __attribute__((visibility("default")))
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/* counts.c: `is_return` says whether `caller` is a return address or a function's entry. */
void count_call(uintptr_t caller, bool is_return, uintptr_t callee);

/* Called from stubs.S. */
void count_from_mcount(uintptr_t return_address, uintptr_t inside_callee);
void count_from_trampoline(uintptr_t return_address, uintptr_t callee_from_trampolines);

/* locations.c: a run-time address as a location, or 0. */
uint64_t location_of(struct count_table *table, uintptr_t address);

/* Returns the name's index plus one, or 0 if there is no room. */
uint32_t name_intern(struct count_table *table, const char *text, uint64_t device, uint64_t inode);

/*
 * entries.c: where this process runs the subject, sends its functions through cgrec's trampolines
 * and returns the address of those.
 */
uintptr_t entries_patch(struct count_table *table);

/* faults.c: from now on, the program's handlers see a fault in a copy at the original's address. */
void faults_watch(uintptr_t trampolines, const struct code_move *moves, uint32_t count);
