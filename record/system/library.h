/* Finds the libraries that cgrec preloads into a command. Each returned path is to be freed. */
#pragma once

#include "base/error.h"

/* Where `variable` says; else beside cgrec, as on a board; else where it is installed. */
char *library_find(const char *name, const char *variable, struct error *error);

/* A path fit for LD_PRELOAD. It may go through a descriptor, which is then left in `fd`. */
char *library_path_for_loader(const char *path, int *fd, struct error *error);

/* A path through /proc outlasts a program that closes all its descriptors, and leaves no file. */
char *library_path_of_descriptor(int fd);
