/*
 * Reads the source files that debug data names. Such a path can lead anywhere, and whoever wrote it
 * may have fewer rights than we have. So a file is read only if each user who had a say in the path
 * could read it too, or if it lies under a --source-dir.
 */
#pragma once

#include "base/file.h"
#include "image/binary.h"

struct source_user {
	uint32_t uid;	    /* or ANY_USER */
	const char *groups; /* all of them, as "GID,GID"; NULL if they are unknown */
};

typedef VECTOR(struct source_user) source_users;

enum source_result {
	SOURCE_NOT_FOUND,
	SOURCE_REFUSED,
	SOURCE_READ,
};

/* For "the source PATH ...". */
const char *source_result_text(enum source_result result);

/*
 * Drops "." and "name/..", so that two units agree on the path of a header. A name that is a
 * symbolic link stays, since ".." leads elsewhere from it.
 */
void source_path_normalise(const char *path, struct buffer *out);

/* Adds a user whose groups are unknown, unless it is there already. */
void source_users_add(source_users *users, uint32_t uid);

/* Adds the authors of the binary and of its debug file. */
void source_users_add_authors(source_users *users, struct binary *binary);

/*
 * Appends the file that debug data calls `path`. It also looks under --symfs, and under each
 * --source-dir with ever fewer of the path's leading folders.
 */
enum source_result source_file_read(const struct search *search, const char *path,
				    const source_users *users, struct buffer *out);
