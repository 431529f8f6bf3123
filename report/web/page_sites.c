/* The page's sites, and of each source file just the lines around them. */
#include "report/annotate/source_text.h"
#include "report/web/page_data.h"

enum {
	CONTEXT_LINES = 3, /* as in page/source.js */
};

struct placed_site {
	function_id function;
	uint32_t file; /* index in the page's files */
	uint32_t line;
	bool passes_self;
};

static int compare_places(const void *left, const void *right)
{
	const struct placed_site *a = left, *b = right;

	return a->file != b->file ? COMPARE(a->file, b->file) : COMPARE(a->line, b->line);
}

/* `sites` are those of one file, by rising line. */
static void write_file(struct json *json, struct source_access *access, const char *path,
		       const struct placed_site *sites, size_t count)
{
	CLEANUP(source_text_fini) struct source_text source = { 0 };
	CLEANUP(vector_fini) VECTOR(uint32_t) lines = { 0 };
	CLEANUP(buffer_fini) struct buffer text = { 0 };
	uint64_t line = 1;

	source_text_load(&source, access, path);
	for (size_t i = 0; i < count; i++) {
		const uint64_t last =
			MIN((uint64_t)sites[i].line + CONTEXT_LINES, source.lines.count);

		for (; sites[i].line && line <= last; line++)
			if (line + CONTEXT_LINES >= sites[i].line)
				vector_push(&lines, (uint32_t)line);
	}
	json_begin_object(json, NULL);
	json_printable(json, "path", path);
	json_bool(json, "withheld", source.result == SOURCE_REFUSED);
	json_begin_array(json, "line");
	vector_for_each(number, &lines)
		json_unsigned(json, NULL, *number);
	json_end_array(json);
	json_begin_array(json, "text");
	vector_for_each(number, &lines) {
		buffer_clear(&text);
		source_text_append_line(&source, *number, &text);
		json_string(json, NULL, buffer_text(&text));
	}
	json_end_array(json);
	json_end_object(json);
}

void page_write_sites(struct json *json, const struct profile *profile, const struct key_set *sites)
{
	CLEANUP(vector_fini) VECTOR(struct placed_site) placed = { 0 };
	CLEANUP(string_set_fini) struct string_set paths = { 0 };
	CLEANUP(source_access_freep)
	struct source_access *access = source_access_new(profile, profile->search);

	for (uint32_t id = 0; id < key_set_count(sites); id++) {
		const struct page_site *site = key_set_at(sites, id, sizeof *site);
		const char *path = catalog_text(profile->catalog, site->file);

		vector_push(&placed, (struct placed_site){ .function = site->function,
							   .file = string_set_intern(&paths, path),
							   .line = site->line,
							   .passes_self = site->passes_self });
	}
	json_begin_object(json, "sites");
	page_write_column(json, "function", &placed, function);
	page_write_column(json, "file", &placed, file);
	page_write_column(json, "line", &placed, line);
	page_write_column(json, "passesSelf", &placed, passes_self);
	json_end_object(json);

	vector_sort(&placed, compare_places);
	json_begin_array(json, "files");
	for (size_t first = 0, end = 0; first < placed.count; first = end) {
		const struct placed_site *site = &placed.items[first];

		while (end < placed.count && placed.items[end].file == site->file)
			end++;
		write_file(json, access, string_set_text(&paths, site->file), site, end - first);
	}
	json_end_array(json);
}
