/*
 * The rows of a table: weights by the values of the sort keys. Some keys belong to an entry (its
 * command, thread or CPU) and make a row's `top`; the others belong to a location and make its
 * `label`. A sample counts once in a row's total, however often recursion repeats the row.
 */
#pragma once

#include "report/profile/choice.h"
#include "report/profile/profile.h"

enum sort_key {
	SORT_COMM,
	SORT_PID,
	SORT_TID,
	SORT_CPU,
	SORT_DSO,
	SORT_SYMBOL,
	SORT_SRCLINE,
	SORT_SRCFILE,
	SORT_ADDRESS,
	SORT_HOST,
	SORT_CGROUP,
	SORT_TIME,
	SORT_KEY_COUNT,
};

extern const char *const sort_key_names[SORT_KEY_COUNT];

struct row_options {
	VECTOR(enum sort_key) sort_keys; /* empty for the view's default */
	enum choice children;
	bool limit_given;
	double percent_limit;
};

struct row_weights {
	struct weight self;
	struct weight total;
};

struct row {
	struct row_weights now;
	struct row_weights base; /* in a comparison */
	uint32_t top;
	uint32_t label;
	uint32_t depth; /* the least at which it occurs, where there are totals */
};

/* An entry that has a top. */
struct row_top {
	thread_id thread;
	uint32_t cpu;
};

struct rows {
	const struct profile *profile;
	const enum sort_key *keys;
	size_t key_count;
	unsigned key_set;  /* a bit for each */
	bool by_program;   /* set it before adding events: the command is a thread's `program` */
	size_t name_width; /* the most characters of a decorated function's name, or 0 */
	VECTOR(struct row) all;
	uint32_t *labels; /* by location */

	VECTOR(struct row_top) tops;
	VECTOR(location_id) label_locations;
	struct key_set top_keys;
	struct map by_key;
};

enum rows_content {
	ROWS_SELF = 0, /* a row's total is its self */
	ROWS_TOTALS = 1 << 0,
	ROWS_BASE = 1 << 1,
};

extern const char *const sort_key_headings[SORT_KEY_COUNT];

/* The details that a profile needs for these options' keys. */
unsigned rows_details(const struct row_options *options);

/* Takes the keys of -s, or else the defaults, which it borrows. */
void rows_init(struct rows *rows, const struct profile *profile, const struct row_options *options,
	       const enum sort_key *default_keys, size_t default_count);
void rows_fini(struct rows *rows);

void rows_add_event(struct rows *rows, const struct profile_event *event, unsigned content);

/* By falling total, but by time first if that is the first key. After this no event may be added.
 */
void rows_sort(struct rows *rows);

/* By falling self, and else as rows_sort(). */
void rows_sort_by_self(struct rows *rows);

uint32_t rows_top(struct rows *rows, const struct entry *entry);

/* The label that gets an entry's self: see profile_self_path(). A line gets its own. */
uint32_t rows_self_label(const struct rows *rows, const struct entry *entry);

/* Orders rows of equal weight. */
int rows_compare_keys(const struct rows *rows, const struct row *a, const struct row *b);

/* Appends a key's printable value: plain, or `decorated` as in perf's columns. */
void rows_append_field(struct buffer *out, const struct rows *rows, const struct row *row,
		       enum sort_key key, bool decorated);

/* "FILE:LINE" with the file's short name, or else where the location is in its image. */
void rows_append_source_line(struct buffer *out, const struct profile *profile, location_id id);

static inline bool row_options_sort_by(const struct row_options *options, enum sort_key key)
{
	vector_for_each(listed, &options->sort_keys)
		if (*listed == key)
			return true;
	return false;
}

static inline bool rows_use_key(const struct rows *rows, enum sort_key key)
{
	return rows->key_set & 1u << key;
}

/* Whether a label is finer than a function. */
static inline bool rows_split_functions(const struct rows *rows)
{
	return rows->key_set & (1u << SORT_SRCLINE | 1u << SORT_SRCFILE | 1u << SORT_ADDRESS);
}

/* One of the row's functions: the only one, if a key is the symbol. */
static inline function_id rows_function(const struct rows *rows, const struct row *row)
{
	return profile_location(rows->profile, rows->label_locations.items[row->label])->function;
}
