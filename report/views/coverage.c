#include "report/views/coverage.h"

#include "base/text.h"
#include "image/symbols/demangle.h"
#include "image/symbols/shared_name.h"
#include "report/format/table_data.h"
#include "report/format/table_text.h"
#include "report/profile/facts.h"
#include "report/profile/header.h"

#include <inttypes.h>

struct counted_function {
	const struct function *function;
	const char *name;
	const char *file; /* its library, where there is no debug data */
	uint32_t line;
	uint64_t calls;
	uint64_t code;	 /* a hash of where it lies */
	uint64_t count;	 /* of functions: 1, unless it is shared code */
	uint64_t unsure; /* how many of them may or may not have run */
};

struct file_share {
	const char *file;
	uint64_t count;
	uint64_t ran;
};

struct coverage {
	VECTOR(struct counted_function) functions; /* by file and line */
	VECTOR(struct file_share) files;
	struct file_share total;
	uint64_t unsure;
	struct string_set names;
};

static void coverage_fini(struct coverage *coverage)
{
	vector_fini(&coverage->functions);
	vector_fini(&coverage->files);
	string_set_fini(&coverage->names);
}

static int compare_functions(const void *left, const void *right)
{
	const struct counted_function *a = left, *b = right;
	int order = strcmp(a->file, b->file);

	if (!order)
		order = COMPARE(a->line, b->line);
	return order ? order : strcmp(a->name, b->name);
}

static uint64_t hash_member(const struct counted_function *row, const char *symbol)
{
	return row->code ^ hash_bytes(symbol, strlen(symbol));
}

static const char *keep_name(struct coverage *coverage, const char *symbol, enum name_style style)
{
	CLEANUP(buffer_fini) struct buffer name = { 0 };
	CLEANUP(buffer_fini) struct buffer shown = { 0 };

	demangle_append(&name, symbol, style);
	text_append_printable(&shown, buffer_text(&name));
	return string_set_text(&coverage->names,
			       string_set_intern(&coverage->names, buffer_text(&shown)));
}

/*
 * The row of shared code has the calls that no call site gave to one of its functions. With none,
 * the functions that lack a row never ran. With some, it is unknown which of them did.
 */
static void split_shared(struct coverage *coverage, enum name_style style)
{
	CLEANUP(map_fini) struct map own_rows = { 0 };
	CLEANUP(buffer_fini) struct buffer member = { 0 };
	CLEANUP(vector_fini) __typeof__(coverage->functions) rows = coverage->functions;

	memset(&coverage->functions, 0, sizeof coverage->functions);
	vector_for_each(row, &rows)
		map_set(&own_rows, hash_member(row, row->function->symbol), true);
	vector_for_each(row, &rows) {
		bool is_any_known = false;

		if (!name_is_shared(row->function->symbol)) {
			vector_push(&coverage->functions, *row);
			continue;
		}
		struct counted_function idle = *row;

		row->count = 0;
		for (const char *rest = row->function->symbol; shared_name_next(&rest, &member);) {
			if (map_get(&own_rows, hash_member(row, buffer_text(&member)))) {
				is_any_known = true;
			} else if (row->calls) {
				row->count++;
			} else {
				idle.name = keep_name(coverage, buffer_text(&member), style);
				vector_push(&coverage->functions, idle);
			}
		}
		row->unsure = row->count - (row->count && !is_any_known);
		coverage->unsure += row->unsure;
		if (row->calls)
			vector_push(&coverage->functions, *row);
	}
}

/* Static functions of one name are told apart by their files. */
static void list_functions(struct coverage *coverage, const struct profile *profile,
			   const struct profile_event *event)
{
	CLEANUP(key_set_fini) struct key_set keys = { 0 };

	vector_for_each(entry, &event->entries) {
		const struct location *location =
			profile_location(profile, profile_path(profile, entry->path)->location);
		const struct function *function = profile_function(profile, location->function);
		const struct frame *frame = catalog_frame(profile->catalog, location->frame);
		const uint32_t key[] = { location->function, location->file };
		const uint32_t index = key_set_intern(&keys, key, sizeof key);

		if (index == coverage->functions.count)
			vector_push(&coverage->functions,
				    (struct counted_function){
					    .function = function,
					    .name = function->name,
					    .file = location->file ? catalog_text(profile->catalog,
										  location->file)
								   : function->library,
					    .line = location->line,
					    .code = hash_u64(frame->offset) + frame->image,
					    .count = 1 });
		coverage->functions.items[index].calls += entry->weight.calls;
	}
	split_shared(coverage, profile->name_style);
	vector_sort(&coverage->functions, compare_functions);
}

static void count_function(struct file_share *share, const struct counted_function *function)
{
	share->count += function->count;
	share->ran += function->calls ? function->count - function->unsure : 0;
}

static void list_files(struct coverage *coverage)
{
	vector_for_each(function, &coverage->functions) {
		if (!coverage->files.count ||
		    !text_equal(vector_last(&coverage->files).file, function->file))
			vector_push(&coverage->files, (struct file_share){ function->file });
		count_function(&vector_last(&coverage->files), function);
		count_function(&coverage->total, function);
	}
}

static double percent_ran(const struct file_share *share)
{
	return percent_of(share->ran, share->count);
}

static void print_files(FILE *out, const struct coverage *coverage,
			const struct output_options *options)
{
	static const struct column columns[] = {
		{ .heading = "Coverage", .kind = COLUMN_FIGURE },
		{ .heading = "Ran", .kind = COLUMN_UNSIGNED },
		{ .heading = "Functions", .kind = COLUMN_UNSIGNED },
		{ .heading = "File", .kind = COLUMN_TEXT },
	};
	CLEANUP(table_fini) struct table table = { 0 };

	table_add_columns(&table, columns, ARRAY_COUNT(columns));
	vector_for_each(share, &coverage->files) {
		table_put_formatted(&table, NULL, "%.2f%%", percent_ran(share));
		table_put(&table, share->ran);
		table_put(&table, share->count);
		table_put_text(&table, share->file);
	}
	table_print(out, &table, options);
}

static void print_uncalled(FILE *out, const struct coverage *coverage,
			   const struct output_options *options)
{
	static const struct column columns[] = {
		{ .heading = "Never ran", .kind = COLUMN_TEXT },
		{ .heading = "Where", .kind = COLUMN_TEXT },
	};
	CLEANUP(table_fini) struct table table = { 0 };

	table_add_columns(&table, columns, ARRAY_COUNT(columns));
	vector_for_each(function, &coverage->functions) {
		if (function->calls)
			continue;
		table_put_text(&table, function->name);
		table_put_formatted(&table, NULL, "%s%s%.0" PRIu32, function->file,
				    function->line ? ":" : "", function->line);
	}
	putc('\n', out);
	table_print(out, &table, options);
}

static void print_unsure(FILE *out, const struct coverage *coverage,
			 const struct output_options *options)
{
	static const struct column columns[] = {
		{ .heading = "Calls", .kind = COLUMN_UNSIGNED },
		{ .heading = "Ran, but as which function is unknown", .kind = COLUMN_TEXT },
	};
	CLEANUP(table_fini) struct table table = { 0 };

	table_add_columns(&table, columns, ARRAY_COUNT(columns));
	vector_for_each(function, &coverage->functions) {
		if (!function->unsure)
			continue;
		table_put(&table, function->calls);
		table_put_text(&table, function->name);
	}
	putc('\n', out);
	table_print(out, &table, options);
}

static void write_text(FILE *out, const struct coverage *coverage, const struct profile *profile,
		       const struct output_options *options)
{
	const struct file_share *total = &coverage->total;

	if (!options->quiet) {
		header_print_recording(out, profile);
		fprintf(out,
			"#\n# Of %" PRIu64 " functions that were watched, %" PRIu64
			" ran (%.2f%%)\n",
			total->count, total->ran, percent_ran(total));
		if (coverage->unsure)
			fprintf(out,
				"# Up to %" PRIu64
				" more may have run, since they share code that did\n",
				coverage->unsure);
	}
	print_files(out, coverage, options);
	if (total->ran + coverage->unsure < total->count)
		print_uncalled(out, coverage, options);
	if (coverage->unsure)
		print_unsure(out, coverage, options);
}

static void tabulate_functions(struct table *table, const struct coverage *coverage)
{
	static const struct column columns[] = {
		{ .key = "symbol", .kind = COLUMN_TEXT },
		{ .key = "dso", .kind = COLUMN_TEXT },
		{ .key = "file", .kind = COLUMN_TEXT },
		{ .key = "line", .kind = COLUMN_UNSIGNED },
		{ .key = "calls", .kind = COLUMN_UNSIGNED },
	};

	table_add_columns(table, columns, ARRAY_COUNT(columns));
	vector_for_each(function, &coverage->functions) {
		table_put_text(table, function->name);
		table_put_text(table, function->function->library);
		table_put_text(table, function->file);
		table_put(table, function->line);
		table_put(table, function->calls);
	}
}

static void write_share(struct json *json, const char *key, const struct file_share *share)
{
	json_begin_object(json, key);
	if (share->file)
		json_string(json, "file", share->file);
	json_unsigned(json, "functions", share->count);
	json_unsigned(json, "ran", share->ran);
	json_real(json, "percent", percent_ran(share), 2);
	json_end_object(json);
}

static void write_json(FILE *out, const struct coverage *coverage, const struct profile *profile)
{
	CLEANUP(table_fini) struct table table = { 0 };
	struct json json = { out, .line_depth = 2 };

	json_begin_object(&json, NULL);
	json_bool(&json, "complete", facts_are_complete(&profile->facts));
	write_share(&json, "total", &coverage->total);
	json_unsigned(&json, "may_have_run", coverage->unsure);
	json_begin_array(&json, "files");
	vector_for_each(share, &coverage->files)
		write_share(&json, NULL, share);
	json_end_array(&json);
	tabulate_functions(&table, coverage);
	table_write_json(&json, "functions", &table);
	json_end_object(&json);
}

bool coverage_write(FILE *out, const struct profile *profile, const struct output_options *options,
		    struct error *error)
{
	const struct profile_event *event = profile->events.items;
	CLEANUP(coverage_fini) struct coverage coverage = { 0 };

	if (event->unit != UNIT_CALLS) {
		error_set(error, "--coverage needs counted calls, since samples can miss a "
				 "function that ran");
		return error_remedy(error, "record with 'cgrec --count-calls'");
	}
	list_functions(&coverage, profile, event);
	list_files(&coverage);
	if (options->format == FORMAT_CSV) {
		CLEANUP(table_fini) struct table table = { 0 };

		tabulate_functions(&table, &coverage);
		table_write_csv(out, &table);
	} else if (options->format == FORMAT_JSON) {
		write_json(out, &coverage, profile);
	} else {
		write_text(out, &coverage, profile, options);
	}
	return true;
}
