/*
 * Where a recording goes: one file, a pipe, or a series of rotated files. Events are encoded on
 * the caller's thread; compression and the disk are on another, so no call here waits for them
 * until output_finish(). No signal disposition is changed.
 */
#pragma once

#include "base/error.h"
#include "libsample/event.h"

struct background;

struct output_options {
	const char *path;	       /* "-" is stdout */
	const char *reported_path;     /* where the recording ends up, if elsewhere; or NULL */
	uint64_t max_size;	       /* of each file, or 0 */
	uint64_t rotate_ns;	       /* or 0 */
	uint64_t overwrite_ns;	       /* only so much is kept, in memory until it is saved; or 0 */
	uint32_t keep;		       /* rotated files, the open one included; 0 keeps all */
	const char *on_rotate;	       /* a program, or NULL */
	struct background *background; /* from background_start(), or NULL */

	/*
	 * Called from output_add() or output_poll() once a new file has begun, which knows none of
	 * the mappings announced so far. The output repeats the facts by itself.
	 */
	void (*file_begun)(void *context);
	/* The catalog should get its new names: all of them, if a file is to end or be dumped. */
	void (*names_wanted)(void *context, bool all);
	void *context;
};

enum output_state {
	OUTPUT_OPEN,
	OUTPUT_FULL,	  /* it reached `max_size` */
	OUTPUT_SHUT_DOWN, /* by --shutdown */
	OUTPUT_FAILED,	  /* output_finish() says why */
};

struct output_totals {
	uint64_t bytes;	  /* written so far, over all files */
	uint64_t samples; /* stored, or on their way */
	uint64_t dropped; /* samples left out, and stored as a loss, because the output was slow */
};

struct output;

/*
 * Checks the options and that the place can be written, but leaves what is there untouched. For
 * "-" it takes over stdout and points descriptor 1 at stderr, so call it before the fork.
 */
struct output *output_new(const struct output_options *options, struct catalog *catalog,
			  struct error *error);
void output_free(struct output *output);
DEFINE_FREEP(output);

/* Call once sampling really runs: an earlier recording becomes FILE.old, and --start returns. */
bool output_begin(struct output *output, struct error *error);

/* Takes every event, also before output_begin(), and ignores those that are not stored. */
void output_add(struct output *output, const struct event *event);

/*
 * Call when the source has nothing more, and by output_due(): it flushes, rotates and answers
 * background requests. In any state but OUTPUT_OPEN, end the recording.
 */
enum output_state output_poll(struct output *output);
uint64_t output_due(const struct output *output);

/* With `overwrite_ns`: writes what is kept, once the samples up to now have come. */
void output_ask_to_save(struct output *output);

/* Writes the rest and marks the recording complete. */
bool output_finish(struct output *output, struct error *error);

/* Whether it is a pipe or the like. */
bool output_is_stream(const struct output *output);

struct output_totals output_totals(const struct output *output);

/* What to give cgreport, quoted for a shell: the file, a pattern for rotated ones, or "-". */
const char *output_report_argument(const struct output *output);

/* After output_finish(), so that what --on-rotate programs print comes before the last line. */
void output_await_hooks(struct output *output);
