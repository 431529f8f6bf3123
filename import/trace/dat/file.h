/*
 * Everything in a trace.dat but its events: trace-cmd.dat.v6(5) and trace-cmd.dat.v7(5). Both
 * versions hold the same parts. Version 6 has them in a row; version 7 has each in a section that
 * may be compressed, and lists the sections as options.
 */
#pragma once

#include "base/input.h"
#include "base/map.h"
#include "libsample/event_queue.h"

enum {
	DAT_PART_LIMIT = 128 * 1024 * 1024, /* after decompression */
	DAT_PAGE_LIMIT = 4 * 1024 * 1024,
	DAT_STREAM_LIMIT = 16 * 1024,
};

enum dat_compression {
	DAT_PLAIN,
	DAT_ZLIB,
	DAT_ZSTD,
};

/* One CPU's pages from one ftrace instance. */
struct dat_stream {
	uint32_t cpu;
	uint32_t page_size;
	uint64_t offset;
	uint64_t size;
	bool is_chunked;
	bool is_cut; /* more of it was in the part of the file that is missing */
};

struct dat_format {
	uint32_t id;
	size_t offset; /* in `format_texts` */
	size_t size;
};

struct dat_file {
	struct input *input;
	struct event_queue *notices;
	struct string_set *strings;
	unsigned version;
	bool big_endian;
	unsigned word_size; /* the kernel's */
	uint32_t page_size;
	uint32_t cpu_count; /* or 0 */
	enum dat_compression compression;
	void *zstd; /* its context, once needed */

	VECTOR(struct dat_stream) streams;
	uint64_t streams_size;
	unsigned refused_streams;
	VECTOR(struct dat_format) formats;
	struct buffer format_texts;
	struct map comms;	  /* from tid to string_id */
	uint64_t kallsyms_offset; /* 0 if there is none */

	/* Times become ((raw * time_multiplier) >> time_shift) + time_offset. */
	uint32_t time_multiplier; /* 0 for none */
	uint32_t time_shift;
	uint64_t time_offset;
	bool counts_ticks; /* the raw times are not in ns */
};

/* Takes an all-zero file with its first three members set. Call dat_file_fini() either way. */
bool dat_file_read(struct dat_file *file, struct error *error);
void dat_file_fini(struct dat_file *file);

/* Few traces need the symbols, which are most of a small file. False if they are damaged. */
bool dat_file_read_kallsyms(struct dat_file *file, struct buffer *text);

/* The rest is shared by the files that read the container. */

enum dat_option_id {
	DAT_OPTION_DONE = 0,
	DAT_OPTION_DATE = 1,
	DAT_OPTION_BUFFER = 3, /* also the id of the section with its pages */
	DAT_OPTION_CLOCK = 4,
	DAT_OPTION_UNAME = 5,
	DAT_OPTION_OFFSET = 7,
	DAT_OPTION_CPU_COUNT = 8,
	DAT_OPTION_TSC = 14,
	DAT_OPTION_HEADERS = 16,
	DAT_OPTION_FTRACE_FORMATS = 17,
	DAT_OPTION_FORMATS = 18,
	DAT_OPTION_KALLSYMS = 19,
	DAT_OPTION_COMMS = 21,
	DAT_OPTION_TEXT_BUFFER = 22,
};

/* Each reads one part, from the file itself or from a section in memory. */
bool dat_read_headers(struct dat_file *file, struct input *part);
bool dat_read_ftrace_formats(struct dat_file *file, struct input *part);
bool dat_read_formats(struct dat_file *file, struct input *part);
bool dat_read_comms(struct dat_file *file, struct input *part);

/* The options that both versions have, but for buffers. */
void dat_read_option(struct dat_file *file, unsigned id, struct cursor data);

/* Takes the text of tracefs's trace_clock. */
void dat_note_clock(struct dat_file *file, struct cursor clocks);

bool dat_read_version_6(struct dat_file *file, struct error *error);
bool dat_read_version_7(struct dat_file *file, struct error *error);

/* Replaces `content` with that of the version 7 section at `offset`, if it has this id. */
bool dat_read_section(struct dat_file *file, uint64_t offset, unsigned id, struct buffer *content);

/* Skips an empty stream, and marks one that the file is too short for. */
void dat_add_stream(struct dat_file *file, struct dat_stream stream);

/* Reads two sizes and compressed bytes from the file, and replaces `content` with the result. */
bool dat_decompress(struct dat_file *file, size_t limit, struct buffer *content);

/* Fills the error for damage in `what`, near the file's present offset. Returns false. */
bool dat_fail(const struct dat_file *file, const char *what, struct error *error);

bool dat_refuse_latency_text(const struct dat_file *file, struct error *error);

/* The next bytes in the file's byte order, or a failed cursor. */
struct cursor dat_take(const struct dat_file *file, struct input *input, uint64_t size);

/* A size of 4 or 8 bytes, and then so many bytes. */
struct cursor dat_take_sized(const struct dat_file *file, struct input *input, unsigned width);
