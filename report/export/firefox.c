/*
 * The Firefox Profiler's processed format, which unlike its Gecko format lets samples have weights.
 * The profiler upgrades every older version. Tables are columns, and each thread has its own.
 */
#include "base/map.h"
#include "report/export/export.h"
#include "report/export/threads.h"
#include "report/format/json.h"
#include "report/profile/measure.h"

enum {
	GECKO_VERSION = 24,
	PROCESSED_VERSION = 49,
	RESOURCE_LIBRARY = 1,
	MILLISECOND_DECIMALS = 6,
	NONE = -1, /* written as null */
};

enum category {
	CATEGORY_OTHER, /* the format asks for a grey one */
	CATEGORY_USER,
	CATEGORY_KERNEL,
};

struct function_row {
	int64_t name, resource, file;
};

struct frame_row {
	int64_t function, line, category;
};

struct stack_row {
	int64_t prefix, frame, category;
};

struct resource_row {
	int64_t name, library;
};

struct tables {
	const struct profile *profile;
	struct string_set *libraries; /* of all threads; library N is string N */
	struct string_set strings;
	struct key_set resources, functions, frames, stacks;
	struct map path_stacks; /* a path's stack, plus one */
	VECTOR(path_id) pending;
};

static void tables_fini(struct tables *tables)
{
	string_set_fini(&tables->strings);
	key_set_fini(&tables->resources);
	key_set_fini(&tables->functions);
	key_set_fini(&tables->frames);
	key_set_fini(&tables->stacks);
	map_fini(&tables->path_stacks);
	vector_fini(&tables->pending);
}

static int64_t intern_function(struct tables *tables, const struct function *function)
{
	const struct profile *profile = tables->profile;
	const string_id file = profile_location(profile, function->first)->file;
	const struct resource_row resource = {
		string_set_intern(&tables->strings, function->library),
		string_set_intern(tables->libraries, function->library),
	};
	struct function_row row = {
		string_set_intern(&tables->strings, function->name),
		key_set_intern(&tables->resources, &resource, sizeof resource),
		NONE,
	};

	if (file)
		row.file =
			string_set_intern(&tables->strings, catalog_text(profile->catalog, file));
	return key_set_intern(&tables->functions, &row, sizeof row);
}

static int64_t push_location(struct tables *tables, int64_t prefix, const struct location *location)
{
	const struct function *function = profile_function(tables->profile, location->function);
	const struct frame_row frame = {
		intern_function(tables, function),
		location->line ? (int64_t)location->line : NONE,
		function->flags & FUNCTION_IN_KERNEL ? CATEGORY_KERNEL : CATEGORY_USER,
	};
	const struct stack_row stack = { prefix,
					 key_set_intern(&tables->frames, &frame, sizeof frame),
					 frame.category };

	return key_set_intern(&tables->stacks, &stack, sizeof stack);
}

static int64_t intern_path(struct tables *tables, path_id path)
{
	const struct profile *profile = tables->profile;
	int64_t stack;

	for (; path && !map_get(&tables->path_stacks, path);
	     path = profile_path(profile, path)->callers)
		vector_push(&tables->pending, path);
	stack = (int64_t)map_get(&tables->path_stacks, path) - 1;
	while (tables->pending.count) {
		path = tables->pending.items[--tables->pending.count];
		stack = push_location(
			tables, stack,
			profile_location(profile, profile_path(profile, path)->location));
		map_set(&tables->path_stacks, path, (uint64_t)stack + 1);
	}
	return stack;
}

/* A column: a member of each row, or else the same `constant` in all. */
struct column {
	const char *key;
	enum {
		FROM_ROW,
		ALL_NUMBER,
		ALL_FALSE
	} source;
	int64_t constant;
};

/* The columns that come from a row do so in the order of its members. Ended by a NULL key. */
static void write_table(struct json *json, const char *key, const struct key_set *rows,
			size_t row_size, const struct column *columns)
{
	size_t member = 0;

	json_begin_object(json, key);
	json_unsigned(json, "length", key_set_count(rows));
	for (const struct column *column = columns; column->key; column++) {
		json_begin_array(json, column->key);
		for (uint32_t id = 0; id < key_set_count(rows); id++) {
			const int64_t *row = key_set_at(rows, id, row_size);
			const int64_t value =
				column->source == FROM_ROW ? row[member] : column->constant;

			if (column->source == ALL_FALSE)
				json_bool(json, NULL, false);
			else if (value == NONE && strcmp(column->key, "address") != 0)
				json_string(json, NULL, NULL);
			else
				json_signed(json, NULL, value);
		}
		json_end_array(json);
		member += column->source == FROM_ROW;
	}
	json_end_object(json);
}

static void write_tables(struct json *json, const struct tables *tables)
{
	static const struct key_set none;
	/* clang-format off */
	static const struct column stack_columns[] = {
		{ "prefix" }, { "frame" }, { "category" }, { "subcategory", ALL_NUMBER, 0 }, { 0 } };
	static const struct column frame_columns[] = {
		{ "func" }, { "line" }, { "category" }, { "subcategory", ALL_NUMBER, 0 },
		{ "address", ALL_NUMBER, -1 }, { "inlineDepth", ALL_NUMBER, 0 },
		{ "nativeSymbol", ALL_NUMBER, NONE }, { "innerWindowID", ALL_NUMBER, NONE },
		{ "implementation", ALL_NUMBER, NONE }, { "column", ALL_NUMBER, NONE }, { 0 } };
	static const struct column function_columns[] = {
		{ "name" }, { "resource" }, { "fileName" }, { "isJS", ALL_FALSE },
		{ "relevantForJS", ALL_FALSE }, { "lineNumber", ALL_NUMBER, NONE },
		{ "columnNumber", ALL_NUMBER, NONE }, { 0 } };
	static const struct column resource_columns[] = {
		{ "name" }, { "lib" }, { "host", ALL_NUMBER, NONE },
		{ "type", ALL_NUMBER, RESOURCE_LIBRARY }, { 0 } };
	static const struct column marker_columns[] = {
		{ "name" }, { "category" }, { "data" }, { "phase" }, { "startTime" }, { "endTime" },
		{ 0 } };
	static const struct column symbol_columns[] = {
		{ "name" }, { "libIndex" }, { "address" }, { "functionSize" }, { 0 } };
	/* clang-format on */

	write_table(json, "stackTable", &tables->stacks, sizeof(struct stack_row), stack_columns);
	write_table(json, "frameTable", &tables->frames, sizeof(struct frame_row), frame_columns);
	write_table(json, "funcTable", &tables->functions, sizeof(struct function_row),
		    function_columns);
	write_table(json, "resourceTable", &tables->resources, sizeof(struct resource_row),
		    resource_columns);
	write_table(json, "markers", &none, 0, marker_columns);
	write_table(json, "nativeSymbols", &none, 0, symbol_columns);
	json_begin_array(json, "stringArray");
	for (string_id id = 0; id < string_set_count(&tables->strings); id++)
		json_string(json, NULL, string_set_text(&tables->strings, id));
	json_end_array(json);
}

static void write_milliseconds(struct json *json, const char *key, uint64_t time)
{
	json_real(json, key, (double)time / NS_PER_MS, MILLISECOND_DECIMALS);
}

static void write_samples(struct json *json, struct tables *tables,
			  const struct timed_thread *thread, uint64_t origin)
{
	const struct profile_event *event = &tables->profile->events.items[0];
	const bool in_time = measure_for_export(event) == MEASURE_NANOSECONDS;

	json_begin_object(json, "samples");
	json_unsigned(json, "length", thread->samples.count);
	json_string(json, "weightType", in_time ? "tracing-ms" : "samples");
	json_begin_array(json, "stack");
	vector_for_each(sample, &thread->samples)
		json_signed(json, NULL, intern_path(tables, sample->path));
	json_end_array(json);
	json_begin_array(json, "time");
	vector_for_each(sample, &thread->samples)
		write_milliseconds(json, NULL, sample->start - origin);
	json_end_array(json);
	json_begin_array(json, "weight");
	vector_for_each(sample, &thread->samples) {
		if (in_time)
			write_milliseconds(json, NULL, sample->weight.value);
		else
			json_unsigned(json, NULL, measure_of_export(event, &sample->weight));
	}
	json_end_array(json);
	json_end_object(json);
}

static void write_empty_array(struct json *json, const char *key)
{
	json_begin_array(json, key);
	json_end_array(json);
}

static void write_thread(struct json *json, struct tables *tables,
			 const struct timed_thread *thread, uint64_t origin)
{
	AUTO_FREE char *pid = xasprintf("%u", thread->pid);

	json_begin_object(json, NULL);
	json_string(json, "name", thread->thread->comm);
	json_string(json, "processName", thread->process);
	json_string(json, "processType", "default");
	json_string(json, "pid", pid);
	json_unsigned(json, "tid", thread->tid);
	json_bool(json, "isMainThread", thread->pid == thread->tid);
	json_unsigned(json, "processStartupTime", 0);
	json_string(json, "processShutdownTime", NULL);
	json_unsigned(json, "registerTime", 0);
	json_string(json, "unregisterTime", NULL);
	write_empty_array(json, "pausedRanges");
	write_samples(json, tables, thread, origin);
	write_tables(json, tables);
	json_end_object(json);
}

static void write_meta(struct json *json, const struct profile *profile, uint64_t interval)
{
	static const char *const categories[][2] = {
		[CATEGORY_OTHER] = { "Other", "grey" },
		[CATEGORY_USER] = { "User", "yellow" },
		[CATEGORY_KERNEL] = { "Kernel", "orange" },
	};
	const struct profile_facts *facts = &profile->facts;

	json_begin_object(json, "meta");
	json_unsigned(json, "version", GECKO_VERSION);
	json_unsigned(json, "preprocessedProfileVersion", PROCESSED_VERSION);
	json_string(json, "product", *facts->command ? facts->command : "cgprof");
	json_string(json, "importedFrom", "cgprof");
	write_milliseconds(json, "interval", interval);
	write_milliseconds(json, "startTime", facts->wall_clock);
	json_unsigned(json, "processType", 0);
	json_bool(json, "symbolicated", true);
	json_bool(json, "symbolicationNotSupported", true);
	json_bool(json, "usesOnlyOneStackType", true);
	json_bool(json, "sourceCodeIsNotOnSearchfox", true);
	write_empty_array(json, "markerSchema");
	json_begin_array(json, "categories");
	for (size_t i = 0; i < ARRAY_COUNT(categories); i++) {
		json_begin_object(json, NULL);
		json_string(json, "name", categories[i][0]);
		json_string(json, "color", categories[i][1]);
		json_begin_array(json, "subcategories");
		json_string(json, NULL, "Other");
		json_end_array(json);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

static void write_libraries(struct json *json, const struct string_set *libraries)
{
	static const char *const keys[] = { "name", "path", "debugName", "debugPath" };

	json_begin_array(json, "libs");
	for (string_id id = 0; id < string_set_count(libraries); id++) {
		json_begin_object(json, NULL);
		for (size_t i = 0; i < ARRAY_COUNT(keys); i++)
			json_string(json, keys[i], string_set_text(libraries, id));
		json_string(json, "breakpadId", "");
		json_string(json, "codeId", NULL);
		json_string(json, "arch", NULL);
		json_end_object(json);
	}
	json_end_array(json);
}

bool firefox_write(FILE *out, const struct profile *profile, struct error *error)
{
	CLEANUP(string_set_fini) struct string_set libraries = { 0 };
	CLEANUP(timed_threads_fini) struct timed_threads threads;
	struct json json = { out };

	(void)error;
	timed_threads_init(&threads, profile);
	json_begin_object(&json, NULL);
	write_meta(&json, profile, threads.interval);
	json_begin_array(&json, "threads");
	vector_for_each(thread, &threads.list) {
		CLEANUP(tables_fini) struct tables tables = { profile, &libraries };

		write_thread(&json, &tables, thread, threads.start);
	}
	json_end_array(&json);
	write_libraries(&json, &libraries);
	json_end_object(&json);
	return true;
}
