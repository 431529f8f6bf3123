/* The numbers of the rotated files FILE.NNN in a folder, those of earlier runs included. */
#pragma once

#include "base/vector.h"
#include "record/output/folder.h"
#include "record/output/hook.h"

#include <stdint.h>

struct series_file {
	uint32_t number;
	bool is_own; /* this run wrote it */
	bool is_discarded;
};

struct file_series {
	VECTOR(struct series_file) files; /* the recordings, oldest first */
	uint32_t next;			  /* above the number of every file with such a name */
};

void file_series_init(struct file_series *series, const struct folder *folder);
void file_series_fini(struct file_series *series);

/* Takes the next number, and gives its file's name, to be freed. */
char *file_series_add(struct file_series *series, const struct folder *folder);

/* Marks this run's files for the next pruning. */
void file_series_discard_own(struct file_series *series);

/*
 * Deletes the discarded files, and all but the newest `keep` of the others unless that is 0. False
 * if some have to stay until a later call, since a hook still needs them.
 */
bool file_series_prune(struct file_series *series, const struct folder *folder, size_t keep,
		       const struct hook *hook);
