/*
 * libsample reads the recordings that cgrec writes: open one, pull its samples, and ask for each
 * one's frames. Link with `pkg-config --cflags --libs libsample`.
 *
 * The library owns every struct here, and later versions may add fields at their ends. Texts are
 * never NULL unless that is said; they come from the file, so treat them as untrusted. One thread
 * may use a recording at a time. Running out of memory ends the process.
 */
#ifndef CGPROF_LIBSAMPLE_H
#define CGPROF_LIBSAMPLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct cg_recording;

struct cg_sample {
	const char *event;   /* such as "cpu-clock" */
	const char *command; /* the thread's name */
	uint64_t time_ns;
	uint64_t count;	 /* how many samples this one stands for; usually 1 */
	uint64_t period; /* their weight together */
	uint64_t calls;	 /* exact calls of the innermost function, where calls were counted */
	uint32_t pid;
	uint32_t tid;
	int32_t cpu; /* or -1 */
	uint32_t frame_count;
	bool whole; /* the stack reaches its root */
	/* No sample, but CPU time that none covers: `count` is 0, and the one frame says so. */
	bool not_sampled;
	bool cut; /* the stack stops short of its root. One that was never walked is neither */
};

struct cg_frame {
	const char *image;    /* a path, or a name such as "[vdso]"; "" if nothing was mapped */
	const char *build_id; /* in hexadecimal, or "" */
	uint64_t offset;      /* in the image */
	/* The name that the recording holds, not demangled, or "". A packed one holds them all. */
	const char *function;
	const char *file; /* or "" */
	uint32_t line;	  /* or 0 */
	bool is_return;	  /* the offset is a return address: the call is just before it */
	bool is_inlined;  /* into the next frame, which has the same offset */
	bool in_kernel;
};

/* "-" is standard input. Never NULL: a failure shows in cg_recording_error(). */
struct cg_recording *cg_recording_open(const char *path);
void cg_recording_close(struct cg_recording *recording);

/* From now on cg_recording_next() also gives what is `not_sampled`, so that periods add up. */
void cg_recording_include_not_sampled(struct cg_recording *recording);

/* The next sample in order of time, valid until the next call; NULL at the end or on an error. */
const struct cg_sample *cg_recording_next(struct cg_recording *recording);

/* A frame of the current sample, from 0 for the innermost; NULL beyond the outermost. */
const struct cg_frame *cg_recording_frame(const struct cg_recording *recording, size_t index);

/* A fact read so far, such as "host", "arch", "kernel" or "command", as text; or NULL. */
const char *cg_recording_fact(const struct cg_recording *recording, const char *key);

/* The samples reported as lost so far. */
uint64_t cg_recording_lost(const struct cg_recording *recording);

/* Why the file could not be read, or NULL. */
const char *cg_recording_error(const struct cg_recording *recording);

/* Why the samples ended early, for a file that is cut short or damaged; or NULL. */
const char *cg_recording_warning(const struct cg_recording *recording);

#ifdef __cplusplus
}
#endif

#endif
