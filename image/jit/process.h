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
struct jit_process *jit_process_new_recorded(uint32_t pid, const char *symfs, bool is_monotonic);

/* When, on the wall clock, the process's own map can have been last written. */
struct map_times {
	uint64_t earliest_ns;
	uint64_t latest_ns;
};

/* For a recorded process, before its names are read. Any other map is that of another process. */
void jit_process_set_map_times(struct jit_process *process, struct map_times times);

/* Gives up one reference: a child holds another. */
void jit_process_free(struct jit_process *process);

/* A forked child has the code that its parent had then, and goes on with files of its own. */
void jit_process_inherit(struct jit_process *child, struct jit_process *parent, uint64_t time);

/* Whether a mapping is the one by which a process announces its jitdump file. */
bool jit_is_dump_path(const char *path);
void jit_process_open_dump(struct jit_process *process, const char *path);

/* Has the names of code in a range stored under `image` too, which is that of a file. */
void jit_process_add_file(struct jit_process *process, image_id image, uint64_t start,
			  uint64_t length);

void jit_process_note_hit(struct jit_process *process, uint64_t address);

/* Has every name stored, whether it is hit or not. */
void jit_process_keep_all(struct jit_process *process);

/* Whether the files were last read before a sample of that time. */
bool jit_process_is_behind(const struct jit_process *process, uint64_t time);

/* Reads what was added to the files. The more often, the better a map's lines are timed. */
void jit_process_read(struct jit_process *process, bool is_last);

/* Does that, and stores under `image` every name that the addresses of the hits have had. */
void jit_process_save_names(struct jit_process *process, struct catalog *catalog, image_id image,
			    bool is_last);
