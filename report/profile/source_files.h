/* What the paths of source files say about them. */
#pragma once

#include "report/profile/profile.h"

/* Whether a file comes with a compiler, the system or a package manager, and is not the user's. */
bool source_file_is_library(const char *path);

/* Call it once the profile has all its locations, and before the next. */
void source_files_shorten(struct profile *profile);

/* The base name, and as many folders as tell it from the profile's other files. Not printable. */
const char *source_file_short_name(const struct profile *profile, string_id file);
