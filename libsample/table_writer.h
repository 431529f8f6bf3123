/*
 * The writing side of a recording's tables. Each call gives the file's number for something in
 * the catalog, after appending to `records` whatever definitions that takes.
 */
#pragma once

#include "libsample/format.h"

typedef VECTOR(uint32_t) number_list;

/* The file's numbers by catalog id; 0 while a thing is undefined. */
struct numbering {
	number_list numbers;
	uint32_t newest;
};

struct table_writer {
	const struct catalog *catalog;
	struct buffer *records;
	struct format_context context;
	struct numbering strings, counters, images, places, frames, stacks;
	struct key_set tasks; /* task N has id N - 1 */
	number_list pending;  /* the undefined end of a stack */
	struct buffer body;
};

void table_writer_init(struct table_writer *tables, const struct catalog *catalog,
		       struct buffer *records);
void table_writer_fini(struct table_writer *tables);

/* Whether one more event could pass a limit of the format, or memory should be given back. */
bool table_writer_needs_reset(const struct table_writer *tables);

uint32_t table_writer_string(struct table_writer *tables, string_id id);
uint32_t table_writer_task(struct table_writer *tables, const struct task *task);
uint32_t table_writer_counter(struct table_writer *tables, counter_id id);
uint32_t table_writer_image(struct table_writer *tables, image_id id);
uint32_t table_writer_stack(struct table_writer *tables, stack_id id);

/* For a fingerprint that may have come after its image was written. */
void table_writer_fingerprint(struct table_writer *tables, image_id id);

void record_append(struct buffer *records, enum record_kind kind, const void *body, size_t size);

/* A record whose body is the given numbers, as varints. */
#define RECORD_APPEND_NUMBERS(records, kind, ...)                                                  \
	record_append_numbers(records, kind, (const uint64_t[]){ __VA_ARGS__ },                    \
			      sizeof((const uint64_t[]){ __VA_ARGS__ }) / sizeof(uint64_t))
void record_append_numbers(struct buffer *records, enum record_kind kind, const uint64_t *numbers,
			   size_t count);
