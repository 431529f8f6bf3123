#include "image/kernel/kallsyms_match.h"

#include "base/sorted.h"
#include "base/text.h"

enum {
	/* An address further than this from the nearest name is in code that has none. */
	FUNCTION_SIZE_LIMIT = 1024 * 1024,
};

/* The code that initialised a module lay behind its data, and its names are gone with it. */
bool kallsyms_is_relevant(const struct kallsyms_line *line)
{
	return kallsyms_is_function(line) ||
	       (line->module_length && line->name[0] != '$' && strchr("bBdDrR", line->type));
}

static bool marks_an_end(const char *name)
{
	return name[0] == '_' && (text_ends_with(name, "_text_end") || text_equal(name, "_etext") ||
				  text_equal(name, "_einittext"));
}

static struct symbol make_symbol(const struct kallsyms_line *line, char name[KERNEL_NAME_SIZE])
{
	const size_t length = kallsyms_is_function(line) ? line->name_length : 0;

	memcpy(name, line->name, length);
	name[length] = '\0';
	/* The linker script's marks share their addresses with real functions. */
	const bool is_mark =
		!length || (name[0] == '_' &&
			    (text_ends_with(name, "_text_start") || text_equal(name, "_text") ||
			     text_equal(name, "_stext") || marks_an_end(name)));

	return (struct symbol){
		.address = line->address,
		.name = name,
		.size = FUNCTION_SIZE_LIMIT,
		.binding = is_mark	       ? SYMBOL_LABEL
			   : line->type == 't' ? SYMBOL_LOCAL
			   : line->type == 'T' ? SYMBOL_GLOBAL
					       : SYMBOL_WEAK,
		.is_unsized = true,
	};
}

void kallsyms_queries_fini(kallsyms_queries *queries)
{
	vector_for_each(query, queries) {
		buffer_fini(&query->name);
		buffer_fini(&query->following);
	}
	vector_fini(queries);
}

static bool is_generated(const struct kallsyms_line *line)
{
	return line->module_length >= 5 &&
	       (memcmp(line->module, "[bpf]", 5) == 0 || memcmp(line->module, "[__bu", 5) == 0);
}

static void offer(struct kallsyms_query *query, const struct kallsyms_line *line)
{
	char name[KERNEL_NAME_SIZE];
	const struct symbol offered = make_symbol(line, name);
	const struct symbol known = { .name = buffer_text(&query->name),
				      .binding = query->binding,
				      .is_unsized = true };

	if (line->address == query->start && symbol_compare_names(&offered, &known) >= 0)
		return;
	query->start = line->address;
	query->binding = offered.binding;
	query->is_generated = is_generated(line);
	buffer_clear(&query->name);
	buffer_append_text(&query->name, name);
}

static void note_end(struct kallsyms_query *query, const struct kallsyms_line *line)
{
	char name[KERNEL_NAME_SIZE];

	if (!query->end || line->address < query->end)
		query->end = line->address;
	if (line->address == query->address + 1 && !query->following.size &&
	    make_symbol(line, name).binding != SYMBOL_LABEL)
		buffer_append_text(&query->following, name);
}

/* A line concerns only the queries on either side of it; the rest follows when concluding. */
void kallsyms_match(struct cursor text, kallsyms_queries *queries)
{
	struct kallsyms_line line;

	while (kallsyms_next(&text, &line)) {
		if (!kallsyms_is_relevant(&line))
			continue;
		const size_t below = sorted_count_below(queries, line.address);

		if (below < queries->count && line.address >= queries->items[below].start)
			offer(&queries->items[below], &line);
		if (below)
			note_end(&queries->items[below - 1], &line);
	}
}

void kallsyms_conclude(kallsyms_queries *queries)
{
	struct kallsyms_query *all = queries->items;

	for (size_t i = 1; i < queries->count; i++) {
		if (all[i].start)
			continue;
		all[i].start = all[i - 1].start;
		all[i].is_generated = all[i - 1].is_generated;
		buffer_append(&all[i].name, all[i - 1].name.bytes, all[i - 1].name.size);
	}
	for (size_t i = queries->count; i--;) {
		if (!all[i].end)
			all[i].end = i + 1 < queries->count ? all[i + 1].end : all[i].address + 1;
		if (all[i].address - all[i].start >= FUNCTION_SIZE_LIMIT ||
		    marks_an_end(buffer_text(&all[i].name)))
			buffer_clear(&all[i].name);
	}
	for (size_t i = queries->count; i--;) {
		const bool is_repeated =
			i + 1 < queries->count && all[i + 1].address == all[i].address;
		const struct buffer *name = is_repeated ? &all[i + 1].name : &all[i].following;

		/* 32-bit ARM makes system calls return to the very start of ret_fast_syscall. */
		if (!all[i].name.size && name->size) {
			buffer_append(&all[i].name, name->bytes, name->size);
			all[i].start = all[i].address;
		}
		all[i].end = all[i].start + MIN(all[i].end - all[i].start, FUNCTION_SIZE_LIMIT);
	}
}

bool kallsyms_find(struct cursor text, const char *name, uint64_t *address)
{
	struct kallsyms_line line;

	while (kallsyms_next(&text, &line)) {
		if (!line.module_length && kallsyms_is_named(&line, name)) {
			*address = line.address;
			return true;
		}
	}
	return false;
}
