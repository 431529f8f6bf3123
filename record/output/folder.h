/*
 * The folder of the output path, held open. All later work is relative to it and follows no
 * symlink, so nothing that the profiled program plants can redirect a recorder that runs as root.
 */
#pragma once

#include "base/error.h"

struct folder {
	int fd;
	char *prefix; /* the path up to the name: empty, or ending in a slash */
	char *name;
};

bool folder_open(struct folder *folder, const char *path, struct error *error);
void folder_fini(struct folder *folder);

/*
 * Marks a name in the folder as this recorder's for as long as `*claims` is open, which is -1 at
 * first. False if another recorder has it. No file is made, so kill -9 leaves nothing behind.
 */
bool folder_claim(const struct folder *folder, const char *name, int *claims);

enum entry_kind {
	ENTRY_NO_DATA, /* absent, empty, or not a regular file */
	ENTRY_RECORDING,
	ENTRY_LIKELY_RECORDING, /* perf's, or unreadable and with the mode that we give ours */
	ENTRY_OTHER_FILE,
};

enum entry_kind folder_examine(const struct folder *folder, const char *name);

/* Creates a new, private file to write. Under sudo it belongs to the user who ran that. */
int folder_create(const struct folder *folder, const char *name);
