/* Takes the fingerprints of files for the catalog, away from the thread that records. */
#pragma once

#include "base/job.h"
#include "image/elf/fingerprint.h"

struct fingerprint_task {
	image_id image;
	const char *path; /* outlives the fingerprinter */
	int fd;
	struct stat status; /* when the file was mapped */
	struct fingerprint result;
};

typedef VECTOR(struct fingerprint_task) fingerprint_task_list;

/* All zero is an idle one. */
struct fingerprinter {
	fingerprint_task_list waiting;
	fingerprint_task_list current; /* the job's */
	struct job job;
};

void fingerprinter_fini(struct fingerprinter *fingerprinter);

/* Takes over the descriptor. A file that is written before it has been read gets no fingerprint. */
void fingerprinter_add(struct fingerprinter *fingerprinter, struct fingerprint_task task);

/* Puts what is finished into the catalog and starts on the rest; with `wait`, finishes all. */
void fingerprinter_continue(struct fingerprinter *fingerprinter, struct catalog *catalog,
			    bool wait);

/* Whether an open file still holds what it did. Deleting it changes its stamp, but no byte. */
bool file_is_unchanged(int fd, const struct stat *before);
