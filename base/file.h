/* Whole reads and writes, and opening paths that came from outside. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <stdio.h>
#include <sys/stat.h>

#define ANY_USER UINT32_MAX

/* The user who decides what a file holds. */
static inline uint32_t file_author(const struct stat *status)
{
	return status->st_mode & S_IWOTH ? ANY_USER : status->st_uid;
}

/* For `CLEANUP(file_closep) int fd = ...`; ignores a negative descriptor. */
void file_closep(const int *fd);

/* For `CLEANUP(file_fclosep) FILE *stream = ...`; ignores NULL. */
void file_fclosep(FILE **stream);

/*
 * Opens a regular file for reading, or returns -1. A FIFO or device in its place is never opened,
 * since that alone could block or act. `status` may be NULL.
 */
int file_open_regular(const char *path, struct stat *status, struct error *error);

/* When the file was created, on the wall clock; 0 where the file system does not say. */
uint64_t file_birth_ns(int fd);

/*
 * A number that a file keeps when it is renamed, that no copy of it has, and that nobody can know
 * before the file exists. 0 where the file system offers none.
 */
uint64_t file_identity(int fd);

/* Appends a regular, /proc or /sys file. More than `limit` bytes is an error. */
bool file_read_all(const char *path, size_t limit, struct buffer *out, struct error *error);

/* The same for an open file. `path` is only a name. */
bool file_read_rest(int fd, const char *path, size_t limit, struct buffer *out,
		    struct error *error);

/* The first line of a short file, or false. */
bool file_read_line(const char *path, char *line, size_t size);

/* The number, in C's notation, with which a short file begins, or false. */
bool file_read_number(const char *path, int64_t *value);

/* A file with no name in $TMPDIR or /tmp, or -1. */
int file_open_temporary(struct error *error);

/* Continues after short and interrupted writes. Returns 0 or an errno value. */
int file_write_all(int fd, const void *bytes, size_t size);
