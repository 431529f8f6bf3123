/*
 * A recorder in the background, known by its output path. FILE.control is locked while it lives
 * and collects its messages; requests reach it through a socket that only that file names.
 */
#pragma once

#include "base/error.h"

enum background_request {
	BACKGROUND_NONE,
	BACKGROUND_STATUS,
	BACKGROUND_DUMP,
	BACKGROUND_RESET,
	BACKGROUND_SHUTDOWN,
};

struct background;

/*
 * Forks, and returns only in the detached child, or NULL before the fork. The parent exits with 0
 * once the child has called output_begin(), else with the child's messages and status.
 */
struct background *background_start(const char *path, struct error *error);

/* Marks the recorder as having ended in good order, so it comes after the last message. */
void background_free(struct background *background);
DEFINE_FREEP(background);

/* Readable when a client connects. */
int background_fd(const struct background *background);

/* For the output: lets --start return, takes a waiting request, and answers it. */
void background_announce(struct background *background);
enum background_request background_take_request(struct background *background);
void background_answer(struct background *background, const char *text);
