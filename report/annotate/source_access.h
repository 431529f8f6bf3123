/*
 * Who had a say in the path of each of a profile's source files: the owners of the inputs, the
 * users that the sampled threads ran as, and the authors of the binaries. Anyone may have where an
 * input is not the very file that cgrec wrote and does not show that the binaries ran here, or
 * gives the path itself and no binary confirms it.
 */
#pragma once

#include "image/files/source_file.h"
#include "report/profile/profile.h"

struct source_access;

/* Borrows both. */
struct source_access *source_access_new(const struct profile *profile, const struct search *search);
void source_access_free(struct source_access *access);
DEFINE_FREEP(source_access);

/* Appends the file that a location names, if all of them could read it. */
enum source_result source_access_read(struct source_access *access, const char *path,
				      struct buffer *out);
