#include "report/profile/rows.h"

#include "base/text.h"
#include "image/store/store.h"
#include "report/format/name.h"
#include "report/profile/call_tree.h"
#include "report/profile/source_files.h"

#include <inttypes.h>

enum {
	STEPS_PER_NODE = 4, /* along a path, that cost about as much as one node of a tree */
};

struct top_key {
	uint64_t comm;
	uint64_t host;
	uint64_t cgroup;
	uint32_t pid;
	uint32_t tid;
	uint64_t cpu;
	uint64_t slice;
};

struct label_key {
	uint64_t library;
	uint64_t offset;
	function_id function;
	image_id image;
	string_id file;
	uint32_t line;
};

const char *const sort_key_names[SORT_KEY_COUNT] = {
	[SORT_COMM] = "comm",	    [SORT_PID] = "pid",		[SORT_TID] = "tid",
	[SORT_CPU] = "cpu",	    [SORT_DSO] = "dso",		[SORT_SYMBOL] = "symbol",
	[SORT_SRCLINE] = "srcline", [SORT_SRCFILE] = "srcfile", [SORT_ADDRESS] = "address",
	[SORT_HOST] = "host",	    [SORT_CGROUP] = "cgroup",	[SORT_TIME] = "time",
};

const char *const sort_key_headings[SORT_KEY_COUNT] = {
	[SORT_COMM] = "Command",	[SORT_PID] = "    Pid:Command",
	[SORT_TID] = "    Tid:Command", [SORT_CPU] = "CPU",
	[SORT_DSO] = "Shared Object",	[SORT_SYMBOL] = "Symbol",
	[SORT_SRCLINE] = "Source:Line", [SORT_SRCFILE] = "Source File",
	[SORT_ADDRESS] = "Address",	[SORT_HOST] = "Host",
	[SORT_CGROUP] = "Cgroup",	[SORT_TIME] = "Time",
};

unsigned rows_details(const struct row_options *options)
{
	static const unsigned needs[SORT_KEY_COUNT] = {
		[SORT_PID] = DETAIL_THREADS,   [SORT_TID] = DETAIL_THREADS,
		[SORT_HOST] = DETAIL_THREADS,  [SORT_CGROUP] = DETAIL_THREADS,
		[SORT_CPU] = DETAIL_CPUS,      [SORT_SRCLINE] = DETAIL_LINES,
		[SORT_SRCFILE] = DETAIL_LINES,
	};
	unsigned details = 0;

	vector_for_each(key, &options->sort_keys)
		details |= needs[*key];
	return details;
}

static struct label_key make_label_key(const struct rows *rows, const struct location *location)
{
	const struct profile *profile = rows->profile;
	const struct frame *frame = catalog_frame(profile->catalog, location->frame);
	const bool by_line = rows_use_key(rows, SORT_SRCLINE);
	struct label_key key = { 0 };

	if (rows_use_key(rows, SORT_DSO))
		key.library = (uintptr_t)profile_function(profile, location->function)->library;
	if (rows_use_key(rows, SORT_SYMBOL))
		key.function = location->function;
	if (by_line || rows_use_key(rows, SORT_SRCFILE))
		key.file = location->file;
	if (by_line)
		key.line = location->line;
	if (rows_use_key(rows, SORT_ADDRESS) || (by_line && !location->line)) {
		key.image = frame->image;
		key.offset = frame->offset;
	}
	return key;
}

void rows_init(struct rows *rows, const struct profile *profile, const struct row_options *options,
	       const enum sort_key *default_keys, size_t default_count)
{
	CLEANUP(key_set_fini) struct key_set label_keys = { 0 };
	const bool given = options->sort_keys.count;

	*rows = (struct rows){
		.profile = profile,
		.keys = given ? options->sort_keys.items : default_keys,
		.key_count = given ? options->sort_keys.count : default_count,
		.labels = xcalloc(profile->locations.count, sizeof *rows->labels),
	};
	for (size_t i = 0; i < rows->key_count; i++)
		rows->key_set |= 1u << rows->keys[i];
	for (location_id id = 1; id < profile->locations.count; id++) {
		const struct label_key key = make_label_key(rows, profile_location(profile, id));

		rows->labels[id] = key_set_intern(&label_keys, &key, sizeof key);
		if (rows->labels[id] == rows->label_locations.count)
			vector_push(&rows->label_locations, id);
	}
}

void rows_fini(struct rows *rows)
{
	vector_fini(&rows->all);
	free(rows->labels);
	vector_fini(&rows->tops);
	vector_fini(&rows->label_locations);
	key_set_fini(&rows->top_keys);
	map_fini(&rows->by_key);
}

static const char *command_of(const struct rows *rows, const struct thread *thread)
{
	return rows->by_program ? thread->program : thread->comm;
}

uint32_t rows_top(struct rows *rows, const struct entry *entry)
{
	const struct thread *thread = profile_thread(rows->profile, entry->thread);
	const struct top_key key = {
		.comm = rows_use_key(rows, SORT_COMM) ? (uintptr_t)command_of(rows, thread) : 0,
		.host = rows_use_key(rows, SORT_HOST) ? (uintptr_t)thread->host : 0,
		.cgroup = rows_use_key(rows, SORT_CGROUP) ? (uintptr_t)thread->cgroup : 0,
		.pid = rows_use_key(rows, SORT_PID) ? thread->pid : 0,
		.tid = rows_use_key(rows, SORT_TID) ? thread->tid : 0,
		.cpu = rows_use_key(rows, SORT_CPU) ? entry->cpu : 0,
		.slice = rows_use_key(rows, SORT_TIME) ? thread->slice : 0,
	};
	const uint32_t top = key_set_intern(&rows->top_keys, &key, sizeof key);

	if (top == rows->tops.count)
		vector_push(&rows->tops, (struct row_top){ entry->thread, entry->cpu });

	struct row_top *example = &rows->tops.items[top];
	const struct thread *known = profile_thread(rows->profile, example->thread);

	/* A process goes by its main thread's name, and a thread by its latest. */
	if (entry->thread > example->thread &&
	    (known->tid != known->pid || thread->tid == known->tid))
		example->thread = entry->thread;
	return top;
}

uint32_t rows_self_label(const struct rows *rows, const struct entry *entry)
{
	const path_id path = rows_split_functions(rows)
				     ? entry->path
				     : profile_self_path(rows->profile, entry->path);

	return rows->labels[profile_path(rows->profile, path)->location];
}

static struct row *find_row(struct rows *rows, uint32_t top, uint32_t label)
{
	const uint64_t key = (uint64_t)top << 32 | label;
	uint64_t number = map_get(&rows->by_key, key);

	if (!number) {
		vector_push(&rows->all,
			    (struct row){ .top = top, .label = label, .depth = UINT32_MAX });
		number = rows->all.count;
		map_set(&rows->by_key, key, number);
	}
	return &rows->all.items[number - 1];
}

static struct row_weights *side_of(struct row *row, unsigned content)
{
	return content & ROWS_BASE ? &row->base : &row->now;
}

static void add_total(struct row *row, unsigned content, const struct weight *weight,
		      uint32_t depth)
{
	struct weight *total = &side_of(row, content)->total;

	row->depth = MIN(row->depth, depth);
	total->samples += weight->samples;
	total->value += weight->value;
}

/* A tree pays only where the entries have most of their callers in common. */
static bool shares_few_callers(const struct profile *profile, const struct profile_event *event)
{
	uint64_t steps_left = (uint64_t)profile->paths.count * STEPS_PER_NODE;

	vector_for_each(entry, &event->entries)
		for (path_id path = entry->path; path; path = profile_path(profile, path)->callers)
			if (!steps_left--)
				return false;
	return true;
}

static void add_totals_by_entry(struct rows *rows, const struct profile_event *event,
				const uint32_t *tops, unsigned content)
{
	/* By label: how far its outermost call is from the leaf, counting from 1. */
	AUTO_FREE uint32_t *heights = xcalloc(rows->label_locations.count, sizeof *heights);
	CLEANUP(vector_fini) VECTOR(uint32_t) met = { 0 };

	for (size_t i = 0; i < event->entries.count; i++) {
		const struct entry *entry = &event->entries.items[i];
		uint32_t height = 0;

		for (path_id id = entry->path; id; id = profile_path(rows->profile, id)->callers) {
			const uint32_t label =
				rows->labels[profile_path(rows->profile, id)->location];

			if (!heights[label])
				vector_push(&met, label);
			heights[label] = ++height;
		}
		vector_for_each(label, &met) {
			add_total(find_row(rows, tops[i], *label), content, &entry->weight,
				  height - heights[*label] + 2);
			heights[*label] = 0;
		}
		met.count = 0;
	}
}

static void add_totals_by_tree(struct rows *rows, const struct profile_event *event,
			       const uint32_t *tops, unsigned content)
{
	AUTO_FREE uint32_t *open_counts = xcalloc(rows->label_locations.count, sizeof *open_counts);
	CLEANUP(vector_fini) VECTOR(uint32_t) open_labels = { 0 };
	CLEANUP(call_tree_fini) struct call_tree tree = { 0 };
	uint32_t depth = 0, top = 0;

	call_tree_build_labelled(&tree, rows->profile, event->entries.items, event->entries.count,
				 &(struct call_tree_labels){ tops, rows->labels });
	for (node_id id = 0; (id = call_tree_next(&tree, id, true, &depth));) {
		const struct call_node *node = call_tree_node(&tree, id);

		if (depth == 1) {
			top = node->function;
			continue;
		}
		while (open_labels.count && open_labels.count + 2 > depth)
			open_counts[open_labels.items[--open_labels.count]]--;
		vector_push(&open_labels, node->function);
		if (!open_counts[node->function]++)
			add_total(find_row(rows, top, node->function), content, &node->total,
				  depth);
	}
}

void rows_add_event(struct rows *rows, const struct profile_event *event, unsigned content)
{
	AUTO_FREE uint32_t *tops = xcalloc(event->entries.count, sizeof *tops);

	for (size_t i = 0; i < event->entries.count; i++) {
		const struct entry *entry = &event->entries.items[i];
		struct row_weights *weights;

		if (i && entry->thread == entry[-1].thread && entry->cpu == entry[-1].cpu)
			tops[i] = tops[i - 1];
		else
			tops[i] = rows_top(rows, entry);
		weights = side_of(find_row(rows, tops[i], rows_self_label(rows, entry)), content);
		weight_add(&weights->self, &entry->weight);
		if (!(content & ROWS_TOTALS))
			weights->total = weights->self;
		weights->total.calls = weights->self.calls;
	}
	if (!(content & ROWS_TOTALS))
		return;
	if (shares_few_callers(rows->profile, event))
		add_totals_by_entry(rows, event, tops, content);
	else
		add_totals_by_tree(rows, event, tops, content);
}

int rows_compare_keys(const struct rows *rows, const struct row *a, const struct row *b)
{
	const struct profile *profile = rows->profile;
	const struct function *left = profile_function(profile, rows_function(rows, a));
	const struct function *right = profile_function(profile, rows_function(rows, b));
	int order =
		strcmp(command_of(rows, profile_thread(profile, rows->tops.items[a->top].thread)),
		       command_of(rows, profile_thread(profile, rows->tops.items[b->top].thread)));

	if (!order)
		order = strcmp(left->library, right->library);
	if (!order)
		order = strcmp(left->name, right->name);
	if (!order)
		order = COMPARE(a->top, b->top);
	return order ? order : COMPARE(a->label, b->label);
}

static uint64_t leading_time(const struct rows *rows, const struct row *row)
{
	return rows->keys[0] == SORT_TIME
		       ? profile_thread(rows->profile, rows->tops.items[row->top].thread)->slice
		       : 0;
}

static int compare_rows(const void *left, const void *right, void *rows)
{
	const struct row *a = left, *b = right;

	if (leading_time(rows, a) != leading_time(rows, b))
		return COMPARE(leading_time(rows, a), leading_time(rows, b));
	if (a->now.total.value != b->now.total.value)
		return COMPARE(b->now.total.value, a->now.total.value);
	/* Of equal totals, the caller comes first. */
	if (a->depth != b->depth)
		return COMPARE(a->depth, b->depth);
	return rows_compare_keys(rows, a, b);
}

void rows_sort(struct rows *rows)
{
	vector_sort_with(&rows->all, compare_rows, rows);
}

static int compare_rows_by_self(const void *left, const void *right, void *rows)
{
	const struct row *a = left, *b = right;

	if (a->now.self.value != b->now.self.value)
		return COMPARE(b->now.self.value, a->now.self.value);
	return compare_rows(left, right, rows);
}

void rows_sort_by_self(struct rows *rows)
{
	vector_sort_with(&rows->all, compare_rows_by_self, rows);
}

static uint64_t location_address(const struct profile *profile, const struct location *location)
{
	const struct frame *frame = catalog_frame(profile->catalog, location->frame);
	uint64_t address;

	return image_store_address(profile->images, frame->image, frame->offset, &address)
		       ? address
		       : frame->offset;
}

static void append_file(struct buffer *out, const struct profile *profile, string_id file)
{
	text_append_printable(out, file ? source_file_short_name(profile, file) : "[unknown]");
}

void rows_append_source_line(struct buffer *out, const struct profile *profile, location_id id)
{
	const struct location *location = profile_location(profile, id);

	if (location->line) {
		append_file(out, profile, location->file);
		buffer_printf(out, ":%" PRIu32, location->line);
	} else {
		buffer_printf(out, "%s[%" PRIx64 "]",
			      profile_function(profile, location->function)->library,
			      location_address(profile, location));
	}
}

static void append_task(struct buffer *out, uint32_t id, const char *comm, bool decorated)
{
	if (decorated)
		buffer_printf(out, "%7" PRId32 ":%s", (int32_t)id, comm);
	else
		buffer_printf(out, "%" PRId32, (int32_t)id);
}

static void append_symbol(struct buffer *out, const struct function *function, bool decorated,
			  size_t width)
{
	if (decorated)
		buffer_append_text(out, function->flags & FUNCTION_IN_KERNEL ? "[k] " : "[.] ");
	name_append_fitted(out, function->name, decorated && width ? width : SIZE_MAX);
	if (decorated)
		buffer_append_text(out, function_suffix(function));
}

static void append_name(struct buffer *out, const char *name, bool decorated)
{
	buffer_append_text(out, *name || !decorated ? name : "-");
}

void rows_append_field(struct buffer *out, const struct rows *rows, const struct row *row,
		       enum sort_key key, bool decorated)
{
	const struct profile *profile = rows->profile;
	const struct row_top *top = &rows->tops.items[row->top];
	const struct thread *thread = profile_thread(profile, top->thread);
	const location_id location = rows->label_locations.items[row->label];
	const struct function *function = profile_function(profile, rows_function(rows, row));

	switch (key) {
	case SORT_COMM:
		append_name(out, command_of(rows, thread), decorated);
		break;
	case SORT_HOST:
		append_name(out, thread->host, decorated);
		break;
	case SORT_CGROUP:
		append_name(out, thread->cgroup, decorated);
		break;
	case SORT_PID:
	case SORT_TID:
		append_task(out, key == SORT_PID ? thread->pid : thread->tid, thread->comm,
			    decorated);
		break;
	case SORT_CPU:
		buffer_printf(out, "%0*" PRId32, decorated ? 3 : 1, (int32_t)top->cpu);
		break;
	case SORT_TIME:
		buffer_printf(out, "%" PRIu64 ".%06" PRIu64,
			      (uint64_t)(thread->slice / NS_PER_SECOND),
			      (uint64_t)(thread->slice % NS_PER_SECOND / NS_PER_US));
		break;
	case SORT_DSO:
		append_name(out, function->library, decorated);
		break;
	case SORT_SYMBOL:
		append_symbol(out, function, decorated, rows->name_width);
		break;
	case SORT_SRCLINE:
		rows_append_source_line(out, profile, location);
		break;
	case SORT_SRCFILE:
		append_file(out, profile, profile_location(profile, location)->file);
		break;
	default:
		buffer_printf(out, "0x%" PRIx64,
			      location_address(profile, profile_location(profile, location)));
	}
}
