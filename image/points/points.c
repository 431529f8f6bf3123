#include "image/points/points.h"

#include "base/sorted.h"
#include "base/suggest.h"
#include "base/text.h"
#include "image/points/calls.h"
#include "image/points/entry.h"
#include "image/points/query.h"
#include "image/symbols/demangle.h"

#include <fnmatch.h>
#include <inttypes.h>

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

static bool find_returns(struct query *query, struct error *error)
{
	vector_for_each(copy, &query->function.copies) {
		if (!calls_find_returns(query->points->survey.binary, *copy, &query->found, error))
			return false;
		query_keep_found(query, copy->routine, NULL);
	}
	if (query->sites.count)
		return true;
	error_set(error, "%s never returns", query->spec.function);
	return error_remedy(error, "probe its entry instead");
}

static bool is_called_in_source(struct query *query)
{
	AUTO_FREE char *call = xasprintf("%s(", query->spec.text);
	struct error ignored;
	uint32_t relative;

	return excerpt_init(&query->excerpt, &query->function, &query->points->survey,
			    query->points->search, &ignored) &&
	       excerpt_find_text(&query->excerpt, call, &relative, &ignored);
}

static bool refuse_callee(struct query *query, struct error *error)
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
	if (is_called_in_source(query))
		return error_remedy(error,
				    "a call through a pointer has no name; to probe the line that "
				    "holds this text, write %s:'%s'",
				    query->spec.function, query->spec.text);
	if (nearest.best)
		return error_remedy(error, "did you mean '%s'?", nearest.best);
	return error_remedy(error, "it calls %s%s; to match text, write %s:'%s'",
			    list.size ? buffer_text(&list) : "nothing by name",
			    string_set_count(&names) > NAMES_SHOWN + 1 ? " and more" : "",
			    query->spec.function, query->spec.text);
}

static bool find_callee(struct query *query)
{
	CLEANUP(vector_fini) call_list calls = { 0 };
	CLEANUP(typed_name_fini) struct typed_name callee;

	typed_name_init(&callee, query->spec.text);
	vector_for_each(copy, &query->function.copies)
		calls_find_callee(query->points->survey.binary, *copy, &callee, &calls);
	vector_for_each(call, &calls)
		query_keep_site(query, call->address, call->position);
	return query->sites.count;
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
	const size_t through = sorted_count_through(&routine->body.nodes, address);

	if (query->spec.number >= symbol->size || !through) {
		error_set(error, "%s is only %u bytes long", symbol->name, symbol->size);
		return error_remedy(error, "give a smaller offset");
	}

	const struct flow_node *node = &routine->body.nodes.items[through - 1];
	const uint64_t offset = node->address - symbol->address;

	if (node->address == address) {
		query_keep_site(query, address, routine_position_at(routine, address));
		return true;
	}
	error_set(error, "that offset is inside %s, which a probe would corrupt",
		  address < node->address + node->instruction.length ? "an instruction" : "data");
	if (offset + node->instruction.length >= symbol->size ||
	    address > node->address + node->instruction.length)
		return error_remedy(error, "the nearest instruction is at %s+%" PRIu64,
				    symbol->name, offset);
	return error_remedy(error, "the nearest instructions are at %s+%" PRIu64 " and %s+%" PRIu64,
			    symbol->name, offset, symbol->name, offset + node->instruction.length);
}

static bool find_sites(struct query *query, struct error *error)
{
	const struct spec *spec = &query->spec;

	if (spec->kind == SPEC_FILE_LINE)
		return query_find_file_line(query, error);
	if (spec->kind == SPEC_OFFSET)
		return find_offset(query, error);
	if (!function_find(&query->function, &query->points->survey, spec->function, spec->file,
			   FIND_ALL_COPIES, error))
		return false;
	if (spec->kind == SPEC_RETURN)
		return find_returns(query, error);
	if (spec->kind == SPEC_CALLEE)
		return find_callee(query) || refuse_callee(query, error);
	if (spec->kind == SPEC_TEXT)
		return (spec->may_be_callee && find_callee(query)) || query_find_text(query, error);
	if (spec->number)
		return query_find_numbered_line(query, error);
	query_find_entries(query);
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
	vector_for_each(site, &query.sites)
		if (query.spec.kind == SPEC_ENTRY ||
		    (query.spec.kind == SPEC_RELATIVE_LINE && !query.spec.number))
			entry_place_trap(points->survey.binary, site);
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
		vector_push(sites, probe_site_at(binary, symbol->address));
		vector_last(sites).symbol = symbol->name;
	}
}
