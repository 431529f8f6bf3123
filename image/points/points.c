#include "image/points/points.h"

#include "base/suggest.h"
#include "base/text.h"
#include "image/demangle.h"
#include "image/points/calls.h"
#include "image/points/spec.h"
#include "image/points/statements.h"
#include "image/sorted.h"

#include <fnmatch.h>
#include <inttypes.h>

enum {
	NAMES_SHOWN = 12
};
#define NO_CODE "that line has no code, or it was optimised out"

struct points {
	struct survey survey;
	const struct search *search;
};

/* One SPEC on its way to sites. */
struct query {
	struct points *points;
	struct spec spec;
	struct function function;
	struct excerpt excerpt;
	address_list found; /* in the routine at hand */
	site_list sites;
};

struct points *points_new(struct binary *binary, const struct search *search)
{
	struct points *points = xcalloc(1, sizeof *points);

	points->survey.binary = binary;
	points->search = search;
	return points;
}

void points_free(struct points *points)
{
	if (points)
		survey_fini(&points->survey);
	free(points);
}

static void query_fini(struct query *query)
{
	spec_fini(&query->spec);
	function_fini(&query->function);
	excerpt_fini(&query->excerpt);
	vector_fini(&query->found);
	vector_fini(&query->sites);
}

static struct probe_site site_at(struct binary *binary, uint64_t address)
{
	const struct symbol *symbol = symbols_find(binary_symbols(binary), address);
	struct probe_site site = { .address = address,
				   .symbol = symbol ? symbol->name : "",
				   .symbol_offset = address - (symbol ? symbol->address : 0),
				   .is_thumb = binary_code_kind(binary, address) == CODE_THUMB };

	elf_file_address_to_offset(binary_file(binary), address, &site.file_offset);
	return site;
}

static void keep_site(struct query *query, uint64_t address, struct position position)
{
	struct survey *survey = &query->points->survey;
	struct probe_site site = site_at(survey->binary, address);

	site.file = position.file ? string_set_text(&survey->paths, position.file) : NULL;
	site.line = position.line;
	vector_push(&query->sites, site);
}

/* Turns what was found into sites at `position`, or if that is NULL at their own rows. */
static void keep_found(struct query *query, const struct routine *routine,
		       const struct position *position)
{
	vector_for_each(address, &query->found)
		keep_site(query, *address,
			  position ? *position : routine_position_at(routine, *address));
	query->found.count = 0;
}

static void find_line(struct query *query, const struct routine *routine, struct position line)
{
	const size_t before = query->sites.count;

	statements_find(routine, line, &query->found);
	keep_found(query, routine, &line);
	for (size_t i = before; i < query->sites.count; i++)
		query->sites.items[i].is_shared =
			statements_is_shared(routine, line, query->sites.items[i].address);
}

static void find_entries(struct query *query)
{
	vector_for_each(copy, &query->function.copies) {
		calls_find_entries(*copy, &query->found);
		keep_found(query, copy->routine, &copy_scope(*copy)->declared);
	}
	/* Its first statements left no trace, so entering the rest is the nearest there is. */
	vector_for_each(copy, &query->function.copies)
		if (!query->sites.count && !copy->scope) {
			vector_push(&query->found, copy_scope(*copy)->entry);
			keep_found(query, copy->routine, NULL);
		}
}

static bool find_returns(struct query *query, struct error *error)
{
	vector_for_each(copy, &query->function.copies) {
		if (!calls_find_returns(query->points->survey.binary, *copy, &query->found, error))
			return false;
		keep_found(query, copy->routine, NULL);
	}
	if (query->sites.count)
		return true;
	error_set(error, "%s never returns", query->spec.function);
	return error_remedy(error, "probe its entry instead");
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
		find_entries(query);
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

static bool find_text(struct query *query, struct error *error)
{
	uint32_t relative;

	return list_lines(query, error) &&
	       excerpt_find_text(&query->excerpt, query->spec.text, &relative, error) &&
	       find_relative_line(query, relative, error);
}

static bool refuse_callee(const struct query *query, struct error *error)
{
	CLEANUP(string_set_fini) struct string_set names = { 0 };
	CLEANUP(buffer_fini) struct buffer list = { 0 };
	struct suggestion nearest = suggestion_for(query->spec.text);

	vector_for_each(copy, &query->function.copies)
		calls_list_callees(query->points->survey.binary, *copy, &names);
	for (string_id id = 1; id < string_set_count(&names); id++) {
		suggestion_offer(&nearest, string_set_text(&names, id));
		if (id <= NAMES_SHOWN)
			buffer_printf(&list, "%s%s", id > 1 ? ", " : "",
				      string_set_text(&names, id));
	}
	error_set(error, "%s has no call of '%s'", query->spec.function, query->spec.text);
	if (nearest.best)
		return error_remedy(error, "did you mean '%s'?", nearest.best);
	return error_remedy(error, "it calls %s%s; to match text, write %s:'%s'",
			    list.size ? buffer_text(&list) : "nothing by name",
			    string_set_count(&names) > NAMES_SHOWN + 1 ? " and more" : "",
			    query->spec.function, query->spec.text);
}

static bool find_callee(struct query *query, struct error *error)
{
	CLEANUP(vector_fini) call_list calls = { 0 };
	CLEANUP(typed_name_fini) struct typed_name callee;

	typed_name_init(&callee, query->spec.text);
	vector_for_each(copy, &query->function.copies)
		calls_find_callee(query->points->survey.binary, *copy, &callee, &calls);
	vector_for_each(call, &calls)
		keep_site(query, call->address, call->position);
	return query->sites.count || refuse_callee(query, error);
}

static bool find_offset(struct query *query, struct error *error)
{
	struct survey *survey = &query->points->survey;
	const struct symbol *symbol =
		function_find_symbol(survey, query->spec.function, query->spec.file, error);
	struct routine *routine = symbol ? survey_routine_of(survey, symbol) : NULL;

	if (!routine || !routine_decode(routine, survey->binary, error))
		return false;

	const uint64_t address = symbol->address + query->spec.number;
	const size_t through = sorted_count_through(&routine->body.steps, address);

	if (query->spec.number >= symbol->size || !through) {
		error_set(error, "%s is only %u bytes long", symbol->name, symbol->size);
		return error_remedy(error, "give a smaller offset");
	}

	const struct step *step = &routine->body.steps.items[through - 1];
	const uint64_t offset = step->address - symbol->address;

	if (step->address == address) {
		keep_site(query, address, routine_position_at(routine, address));
		return true;
	}
	error_set(error, "that offset is inside %s, which a probe would corrupt",
		  address < step->address + step->instruction.length ? "an instruction" : "data");
	if (offset + step->instruction.length >= symbol->size ||
	    address > step->address + step->instruction.length)
		return error_remedy(error, "the nearest instruction is at %s+%" PRIu64,
				    symbol->name, offset);
	return error_remedy(error, "the nearest instructions are at %s+%" PRIu64 " and %s+%" PRIu64,
			    symbol->name, offset, symbol->name, offset + step->instruction.length);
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

static bool find_file_line(struct query *query, struct error *error)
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
			keep_found(query, *routine, &line);
		else
			find_line(query, *routine, line);
	}
	if (query->sites.count)
		return true;
	error_set(error, NO_CODE);
	return offer_lines(query->spec.file, 0, line.line, &lines, error);
}

static bool find_sites(struct query *query, struct error *error)
{
	const struct spec *spec = &query->spec;

	if (spec->kind == SPEC_FILE_LINE)
		return find_file_line(query, error);
	if (spec->kind == SPEC_OFFSET)
		return find_offset(query, error);
	if (!function_find(&query->function, &query->points->survey, spec->function, spec->file,
			   FIND_ALL_COPIES, error))
		return false;
	if (spec->kind == SPEC_RETURN)
		return find_returns(query, error);
	if (spec->kind == SPEC_CALLEE)
		return find_callee(query, error);
	if (spec->kind == SPEC_TEXT)
		return find_text(query, error);
	if (spec->number)
		return list_lines(query, error) &&
		       find_relative_line(query, (uint32_t)spec->number, error);
	find_entries(query);
	if (query->sites.count)
		return true;
	error_set(error, "no instruction is left of it");
	return error_remedy(error, "probe the line that calls it");
}

static void append_distinct(site_list *from, site_list *into)
{
	sorted_sort(from);
	for (size_t i = 0; i < from->count; i++)
		if (!i || from->items[i].address != from->items[i - 1].address)
			vector_push(into, from->items[i]);
}

bool points_resolve(struct points *points, const char *spec, site_list *sites, struct error *error)
{
	CLEANUP(query_fini) struct query query = { .points = points };

	if (!spec_parse(spec, &query.spec, error))
		return false;
	if (!find_sites(&query, error))
		return query.spec.kind == SPEC_ENTRY ? false : error_context(error, "%s", spec);
	append_distinct(&query.sites, sites);
	return true;
}

bool points_list_lines(struct points *points, const char *name, struct excerpt *excerpt,
		       struct error *error)
{
	CLEANUP(query_fini) struct query query = { .points = points };

	*excerpt = (struct excerpt){ 0 };
	if (!spec_parse(name, &query.spec, error))
		return false;
	if (query.spec.kind != SPEC_ENTRY) {
		error_set(error, "'%s' is more than the name of a function", name);
		return error_remedy(error, "give only FUNCTION or FILE:FUNCTION");
	}
	return function_find(&query.function, &points->survey, query.spec.function, query.spec.file,
			     FIND_NEAR_SYMBOL, error) &&
	       excerpt_init(excerpt, &query.function, &points->survey, points->search, error);
}

static bool matches_glob(const char *symbol, const char *glob)
{
	static const enum name_style styles[] = { NAME_RAW, NAME_SHORT, NAME_FULL };
	AUTO_FREE char *stem = xstrndup(symbol, symbol_stem_length(symbol));
	CLEANUP(buffer_fini) struct buffer name = { 0 };

	for (size_t i = 0; i < (*stem == '_' ? ARRAY_COUNT(styles) : 1); i++) {
		buffer_clear(&name);
		demangle_append(&name, stem, styles[i]);
		if (fnmatch(glob, buffer_text(&name), 0) == 0)
			return true;
	}
	return fnmatch(glob, symbol, 0) == 0;
}

void points_list_functions(struct points *points, const char *glob, site_list *sites)
{
	struct binary *binary = points->survey.binary;
	const struct symbol *previous = NULL;

	vector_for_each(symbol, &binary_symbols(binary)->all) {
		if (symbol->is_plt || symbol->binding == SYMBOL_LABEL ||
		    symbol_role_of(symbol->name) == SYMBOL_COLD ||
		    (previous && previous->address == symbol->address) ||
		    (glob && !matches_glob(symbol->name, glob)))
			continue;
		previous = symbol;
		vector_push(sites, site_at(binary, symbol->address));
		vector_last(sites).symbol = symbol->name;
	}
}
