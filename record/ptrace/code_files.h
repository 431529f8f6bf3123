/*
 * Tells whether a process's code still comes from the files that its memory map named. A library
 * often lands just where an unloaded one was, and asking about one range is quick in any map.
 */
#pragma once

#include "base/vector.h"
#include "libsample/event.h"

struct code_file {
	uint64_t start, end;
	uint64_t link_hash; /* 0 where the kernel will not say */
	bool is_in_doubt;
};

typedef VECTOR(struct code_file) code_file_list;

/* Replaces `files` with those in a fresh result of procfs_read_code_map(). */
void code_files_list(code_file_list *files, uint32_t tid, const char *code_map);

/* Whether one has gone that the registers or the dump point into; any one, if `state` is NULL. */
bool code_files_are_outdated(code_file_list *files, uint32_t tid, const struct user_state *state);
