/* The numbers of the rotated files FILE.NNN in a folder, those of earlier runs included. */
#pragma once

#include "base/vector.h"
#include "record/output/folder.h"

#include <stdint.h>

struct file_series {
	VECTOR(uint32_t) numbers; /* of the recordings that --keep may delete, oldest first */
	uint32_t next;		  /* above that of every file with such a name */
};

void file_series_init(struct file_series *series, const struct folder *folder);
void file_series_fini(struct file_series *series);

/* Takes the next number, and gives its file's name, to be freed. */
char *file_series_add(struct file_series *series, const struct folder *folder);

/* Deletes all but the newest `keep` files. */
void file_series_prune(struct file_series *series, const struct folder *folder, size_t keep);
