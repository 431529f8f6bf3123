/* The names in a folder. glob(3) would bring the user database into a static cgrec. */
#pragma once

#include "base/vector.h"

#include <stdbool.h>

typedef VECTOR(char *) name_list;

/* Adds those that match a shell pattern, then sorts the list. False if it cannot be read. */
bool folder_list(const char *path, const char *pattern, name_list *names);
void name_list_fini(name_list *names);
