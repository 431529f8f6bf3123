#include "image/points/query.h"

#include "image/points/calls.h"

void query_fini(struct query *query)
{
	spec_fini(&query->spec);
	function_fini(&query->function);
	excerpt_fini(&query->excerpt);
	vector_fini(&query->found);
	vector_fini(&query->sites);
}

struct probe_site probe_site_at(struct binary *binary, uint64_t address)
{
	const struct symbol *symbol = symbols_find(binary_symbols(binary), address);
	struct probe_site site = { .address = address,
				   .symbol = symbol ? symbol->name : "",
				   .symbol_offset = address - (symbol ? symbol->address : 0),
				   .is_thumb = binary_code_kind(binary, address) == CODE_THUMB };

	elf_file_address_to_offset(binary_file(binary), address, &site.file_offset);
	return site;
}

void query_keep_site(struct query *query, uint64_t address, struct position position)
{
	struct survey *survey = &query->points->survey;
	struct probe_site site = probe_site_at(survey->binary, address);

	site.file = position.file ? string_set_text(&survey->paths, position.file) : NULL;
	site.line = position.line;
	vector_push(&query->sites, site);
}

void query_keep_found(struct query *query, const struct routine *routine,
		      const struct position *position)
{
	vector_for_each(address, &query->found)
		query_keep_site(query, *address,
				position ? *position : routine_position_at(routine, *address));
	query->found.count = 0;
}

void query_find_entries(struct query *query)
{
	vector_for_each(copy, &query->function.copies) {
		calls_find_entries(*copy, &query->found);
		query_keep_found(query, copy->routine, &copy_scope(*copy)->declared);
	}
	/* Its first statements left no trace, so entering the rest is the nearest there is. */
	vector_for_each(copy, &query->function.copies)
		if (!query->sites.count && !copy->scope) {
			vector_push(&query->found, copy_scope(*copy)->entry);
			query_keep_found(query, copy->routine, NULL);
		}
}
