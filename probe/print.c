#include "probe/print.h"

#include "base/string_set.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

enum {
	TAB_WIDTH = 8
};

static void print_line(struct buffer *line)
{
	puts(buffer_text(line));
	buffer_clear(line);
}

/* Tabs become spaces, since the column of numbers would shift their stops. */
static void append_source(struct buffer *out, const char *text)
{
	const size_t start = out->size;

	while (*text) {
		const size_t length = strcspn(text, "\t");
		AUTO_FREE char *piece = xstrndup(text, length);

		text_append_printable(out, piece);
		text += length;
		if (*text) {
			buffer_printf(out, "%*s",
				      (int)(TAB_WIDTH - (out->size - start) % TAB_WIDTH), "");
			text++;
		}
	}
}

bool print_lines(struct points *points, const char *function, struct error *error)
{
	CLEANUP(excerpt_fini) struct excerpt excerpt;
	CLEANUP(buffer_fini) struct buffer out = { 0 };

	if (!points_list_lines(points, function, &excerpt, error))
		return false;
	if (!excerpt.has_source)
		print_notice("the source %s %s, so only the numbers are shown and text cannot "
			     "be matched; give its folder with --source-dir",
			     excerpt.path, excerpt_explain_absence(&excerpt));
	buffer_append_byte(&out, '<');
	text_append_printable(&out, function);
	buffer_append_byte(&out, '@');
	text_append_printable(&out, excerpt.path);
	buffer_printf(&out, ":%u>", excerpt.first_line);
	print_line(&out);
	for (uint32_t i = 0; i < excerpt.lines.count; i++) {
		const struct excerpt_line *line = &excerpt.lines.items[i];

		if (line->has_code)
			buffer_printf(&out, "%03u  ", i);
		else if (line->text)
			buffer_append_text(&out, *line->text ? "     " : "");
		else
			continue;
		if (line->text) {
			append_source(&out, line->text);
		} else {
			text_append_printable(&out, text_base_name(excerpt.path));
			buffer_printf(&out, ":%u", excerpt.first_line + i);
		}
		print_line(&out);
	}
	return true;
}

static void append_name(struct buffer *out, const char *symbol, enum name_style style)
{
	CLEANUP(buffer_fini) struct buffer name = { 0 };

	demangle_append(&name, symbol, style);
	text_append_printable(out, buffer_text(&name));
}

static int compare_entries(const void *left, const void *right)
{
	return strcmp(((const struct string_entry *)left)->text,
		      ((const struct string_entry *)right)->text);
}

bool print_functions(struct points *points, const char *glob, enum name_style style,
		     struct error *error)
{
	CLEANUP(vector_fini) site_list sites = { 0 };
	CLEANUP(string_set_fini) struct string_set names = { 0 };
	CLEANUP(buffer_fini) struct buffer name = { 0 };

	points_list_functions(points, glob, &sites);
	if (!sites.count && glob) {
		error_set(error, "no function matches '%s'", glob);
		return error_remedy(error, "widen it with *, or leave it out to list them all");
	}
	if (!sites.count) {
		error_set(error, "the file has no function symbols");
		return error_remedy(error, "give the unstripped file, or --debug-dir");
	}
	vector_for_each(site, &sites) {
		buffer_clear(&name);
		append_name(&name, site->symbol, style);
		string_set_intern(&names, buffer_text(&name));
	}
	vector_sort(&names.entries, compare_entries);
	vector_for_each(entry, &names.entries)
		puts(entry->text);
	return true;
}

bool print_sites(struct points *points, const char *spec, enum name_style style,
		 struct error *error)
{
	CLEANUP(vector_fini) site_list sites = { 0 };
	CLEANUP(buffer_fini) struct buffer out = { 0 };
	bool is_shared = false;

	if (!points_resolve(points, spec, &sites, error))
		return false;
	vector_for_each(site, &sites) {
		text_append_printable(&out, spec);
		buffer_printf(&out, "\t0x%" PRIx64 "\t", site->address);
		append_name(&out, site->symbol, style);
		buffer_printf(&out, "+%" PRIu64 "\t", site->symbol_offset);
		text_append_printable(&out, site->file ? site->file : "??");
		buffer_printf(&out, ":%u", site->line);
		print_line(&out);
		is_shared |= site->is_shared;
	}
	if (is_shared)
		print_notice("%s " SHARED_SITE_WARNING, spec);
	return true;
}
