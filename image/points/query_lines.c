/* The SPECs that name a line: by its number in a function or a file, or by its text. */
#include "image/points/calls.h"
#include "image/points/query.h"
#include "image/points/statements.h"

#define NO_CODE "that line has no code, or it was optimised out"

static void find_line(struct query *query, const struct routine *routine, struct position line)
{
	const size_t before = query->sites.count;

	statements_find(routine, line, &query->found);
	query_keep_found(query, routine, &line);
	for (size_t i = before; i < query->sites.count; i++) {
		struct probe_site *site = &query->sites.items[i];

		site->is_shared = statements_is_shared(routine, line, site->address);
		site->is_optimised_line = routine->is_optimised;
	}
}

/* `lines` have code; they and `line` are shown less `base`, after `prefix`. */
static bool offer_lines(const char *prefix, uint32_t base, uint32_t line, const line_list *lines,
			struct error *error)
{
	uint32_t before = 0, after = UINT32_MAX;

	vector_for_each(other, lines) {
		before = *other < line ? MAX(before, *other) : before;
		after = *other > line ? MIN(after, *other) : after;
	}
	if (before && after != UINT32_MAX)
		return error_remedy(error, "the nearest with code are %s:%u and %s:%u", prefix,
				    before - base, prefix, after - base);
	return error_remedy(error, "the nearest with code is %s:%u", prefix,
			    (before ? before : after) - base);
}

static bool find_relative_line(struct query *query, uint32_t relative, struct error *error)
{
	const struct excerpt *excerpt = &query->excerpt;
	const struct position line = { query->function.declared.file,
				       excerpt->first_line + relative };
	CLEANUP(vector_fini) line_list lines = { 0 };

	if (!relative) {
		query_find_entries(query);
		return true;
	}
	vector_for_each(copy, &query->function.copies)
		if (relative < excerpt->lines.count)
			find_line(query, copy->routine, line);
	if (query->sites.count)
		return true;
	for (uint32_t i = 0; i < excerpt->lines.count; i++)
		if (excerpt->lines.items[i].has_code)
			vector_push(&lines, excerpt->first_line + i);
	if (relative < excerpt->lines.count)
		error_set(error, NO_CODE);
	else
		error_set(error, "the function ends at line %zu", excerpt->lines.count - 1);
	return offer_lines(query->spec.function, excerpt->first_line, line.line, &lines, error);
}

static bool list_lines(struct query *query, struct error *error)
{
	return excerpt_init(&query->excerpt, &query->function, &query->points->survey,
			    query->points->search, error);
}

bool query_find_numbered_line(struct query *query, struct error *error)
{
	return list_lines(query, error) &&
	       find_relative_line(query, (uint32_t)query->spec.number, error);
}

bool query_find_text(struct query *query, struct error *error)
{
	uint32_t relative;

	return list_lines(query, error) &&
	       excerpt_find_text(&query->excerpt, query->spec.text, &relative, error) &&
	       find_relative_line(query, relative, error);
}

/* Among the files that have code in these routines, the one that was meant. */
static string_id choose_file(const struct query *query, const routine_list *routines,
			     struct error *error)
{
	const struct survey *survey = &query->points->survey;
	CLEANUP(buffer_fini) struct buffer list = { 0 };
	CLEANUP(vector_fini) line_list lines = { 0 };
	string_id chosen = 0;
	unsigned count = 0;

	for (string_id file = 1; file < string_set_count(&survey->paths); file++) {
		const char *path = string_set_text(&survey->paths, file);

		if (!path_matches(path, query->spec.file))
			continue;
		lines.count = 0;
		vector_for_each(routine, routines)
			statements_list_lines(*routine, file, &lines);
		if (lines.count && count++ < NAMES_SHOWN)
			buffer_printf(&list, "%s%s", list.size ? ", " : "", path);
		chosen = lines.count ? file : chosen;
	}
	if (count == 1)
		return chosen;
	if (count) {
		error_set(error, "'%s' is ambiguous: %s", query->spec.file, buffer_text(&list));
		error_remedy(error, "give more of its path");
	} else if (binary_dwarf_flaw(survey->binary)) {
		*error = *binary_dwarf_flaw(survey->binary);
		error_context(error, "the lines of '%s' are unknown", query->spec.file);
	} else if (binary_dwarf(survey->binary)) {
		error_set(error, "%s has no code from '%s'", binary_file(survey->binary)->path,
			  query->spec.file);
		error_remedy(error, "cgprobe FUNCTION shows the file that a function came from");
	} else {
		error_set(error, "%s has no debug data, so its lines are unknown",
			  binary_file(survey->binary)->path);
		error_remedy(error, "build it with -g, or give --debug-dir");
	}
	return 0;
}

static bool has_line(const line_list *lines, size_t from, uint32_t line)
{
	for (size_t i = from; i < lines->count; i++)
		if (lines->items[i] == line)
			return true;
	return false;
}

/* The line on which a function is named stands for its entry, as in func:0. */
static bool find_entries_on_line(struct routine *routine, struct position line, address_list *found)
{
	bool any = false;

	for (uint32_t scope = 0; scope < routine->scopes.count; scope++)
		if (same_line(routine->scopes.items[scope].declared, line) &&
		    (!scope || !same_line(routine->scopes.items[scope].called, line))) {
			calls_find_entries((struct copy){ routine, scope }, found);
			any = true;
		}
	return any;
}

bool query_find_file_line(struct query *query, struct error *error)
{
	struct survey *survey = &query->points->survey;
	CLEANUP(vector_fini) routine_list routines = { 0 };
	CLEANUP(vector_fini) line_list lines = { 0 };

	survey_find_file(survey, query->spec.file, &routines);

	const struct position line = { choose_file(query, &routines, error),
				       (uint32_t)query->spec.number };

	if (!line.file)
		return false;
	vector_for_each(routine, &routines) {
		const size_t before = lines.count;

		statements_list_lines(*routine, line.file, &lines);
		if (!has_line(&lines, before, line.line))
			continue;
		if (!routine_decode(*routine, survey->binary, error))
			return false;
		if (find_entries_on_line(*routine, line, &query->found))
			query_keep_found(query, *routine, &line);
		else
			find_line(query, *routine, line);
	}
	if (query->sites.count)
		return true;
	error_set(error, NO_CODE);
	return offer_lines(query->spec.file, 0, line.line, &lines, error);
}
