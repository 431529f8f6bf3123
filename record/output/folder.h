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

/* Creates a private file that must not exist yet. Under sudo it belongs to the user who ran that.
 */
int folder_create(const struct folder *folder, const char *name, int flags);

/* Whether a background recorder writes to the folder's `name`. */
bool folder_is_in_use(const struct folder *folder);

/* The name of a background recorder's control file, to be freed. */
char *folder_control_name(const struct folder *folder);
