/*
 * Stores names for the anonymous code of one process. Its map file lies in a folder where anyone
 * can write, so it counts only if it is a regular file of that process's user or of root, written
 * since the process began.
 */
#pragma once

#include "libsample/catalog.h"

struct jit_process;

/* For a process that runs on this machine. `since_ns` on the wall clock stands in if it is gone. */
struct jit_process *jit_process_new_live(uint32_t pid, uint64_t since_ns);

/* For one in another tool's recording, whose map must be this user's or root's. */
struct jit_process *jit_process_new_recorded(uint32_t pid, const char *symfs);

void jit_process_free(struct jit_process *process);

/* Whether a mapping is the one by which a process announces its jitdump file. */
bool jit_is_dump_path(const char *path);
void jit_process_open_dump(struct jit_process *process, const char *path);

void jit_process_note_hit(struct jit_process *process, uint64_t address);

/* Has every name stored, whether it is hit or not. */
void jit_process_keep_all(struct jit_process *process);

/* Reads what was added to the files, and stores the names of the hits under `image`. */
void jit_process_save_names(struct jit_process *process, struct catalog *catalog, image_id image,
			    bool is_last);
