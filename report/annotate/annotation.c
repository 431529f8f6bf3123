#include "report/annotate/annotation.h"

#include "base/map.h"
#include "base/text.h"
#include "image/store/store.h"
#include "report/annotate/hits.h"
#include "report/annotate/listing.h"
#include "report/annotate/source_text.h"
#include "report/profile/measure.h"

#include <inttypes.h>

enum {
	HOT_LINE_LIMIT = 12,
	LEADING_LINE_LIMIT = 12, /* of interpreted code with no samples, before a line with some */
	SHARE_WIDTH = 8,
};

#define HOT_LINE_LEAST_PERCENT 0.5

struct builder {
	struct annotation *annotation;
	const struct profile *profile;
	function_id id;
	const struct function *function;
	annotation_rows code; /* what follows the hottest lines */
	size_t source_row;    /* the latest in `code`, plus one; or 0 */
	struct source_access *access;
	struct map sources;  /* by the catalog's id of the path */
	const char *problem; /* why some code has no disassembly */
	const char *missing; /* the function's own source file, if it was not read */
	enum source_result why_missing;
	struct buffer text;
};

static void builder_fini(struct builder *builder)
{
	const struct map_entry *entry;

	for (size_t position = 0; (entry = map_next(&builder->sources, &position));) {
		source_text_fini(map_entry_pointer(entry));
		free(map_entry_pointer(entry));
	}
	map_fini(&builder->sources);
	source_access_free(builder->access);
	vector_fini(&builder->code);
	buffer_fini(&builder->text);
}

void annotation_fini(struct annotation *annotation)
{
	vector_fini(&annotation->rows);
	string_set_fini(&annotation->strings);
}

static const char *keep(struct builder *builder, const char *text)
{
	struct string_set *strings = &builder->annotation->strings;

	buffer_clear(&builder->text);
	text_append_printable(&builder->text, text);
	return string_set_text(strings, string_set_intern(strings, buffer_text(&builder->text)));
}

PRINTF_LIKE(4, 5)
static void add_text(struct builder *builder, annotation_rows *rows, enum annotation_kind kind,
		     const char *format, ...)
{
	CLEANUP(buffer_fini) struct buffer text = { 0 };
	va_list arguments;

	va_start(arguments, format);
	buffer_vprintf(&text, format, arguments);
	va_end(arguments);
	vector_push(rows, (struct annotation_row){ kind, .file = "",
						   .text = keep(builder, buffer_text(&text)) });
}

static const char *line_text(struct builder *builder, string_id file, uint32_t line)
{
	const char *path = catalog_text(builder->profile->catalog, file);
	struct source_text *source = map_get_pointer(&builder->sources, file);
	CLEANUP(buffer_fini) struct buffer text = { 0 };

	if (!source) {
		source = xcalloc(1, sizeof *source);
		source_text_load(source, builder->access, path);
		map_set_pointer(&builder->sources, file, source);
		if (!source->lines.count && builder->sources.count == 1) {
			builder->missing = path;
			builder->why_missing = source->result;
		}
	}
	source_text_append_line(source, line, &text);
	return keep(builder, buffer_text(&text));
}

/* Adds the row, after a source row if its line is not that of the one before. */
static void add_instruction(struct builder *builder, struct annotation_row row, string_id file)
{
	annotation_rows *code = &builder->code;
	struct annotation_row *source =
		builder->source_row ? &code->items[builder->source_row - 1] : NULL;

	row.file = keep(builder, catalog_text(builder->profile->catalog, file));
	if (row.line && (!source || source->file != row.file || source->line != row.line)) {
		vector_push(code, (struct annotation_row){
					  ANNOTATION_SOURCE, .line = row.line, .file = row.file,
					  .text = line_text(builder, file, row.line) });
		builder->source_row = code->count;
		source = &vector_last(code);
	}
	if (row.line) {
		source->self += row.self;
		source->total += row.total;
	}
	vector_push(code, row);
}

static bool is_own_code(const struct builder *builder, place_id id)
{
	const struct catalog *catalog = builder->profile->catalog;

	if (!(builder->function->flags & FUNCTION_INLINED))
		return true;
	for (; id; id = catalog_place(catalog, id)->inlined_into)
		if (text_equal(catalog_text(catalog, catalog_place(catalog, id)->function),
			       builder->function->symbol))
			return true;
	return false;
}

/* Adds the listing with the hits that lie in it, and returns the first that does not. */
static const struct hit *add_listing(struct builder *builder, const struct listing *listing,
				     const struct hit *hit, const struct hit *end)
{
	const image_id image = hit->frame.image;

	if (builder->code.count)
		add_text(builder, &builder->code, ANNOTATION_HEADING,
			 "Another part, copy or build:");
	builder->source_row = 0;
	vector_for_each(instruction, &listing->instructions) {
		const struct place place =
			*catalog_place(builder->profile->catalog, instruction->place);
		struct annotation_row row = {
			ANNOTATION_INSTRUCTION,
			.address = instruction->address,
			.line = place.line,
			.text = keep(builder,
				     string_set_text(&listing->strings, instruction->text)),
		};

		for (; hit < end && hit->frame.image == image &&
		       hit->frame.offset < instruction->offset + instruction->length;
		     hit++) {
			row.self += hit->self.value;
			row.total += hit->total.value;
		}
		if (row.total || is_own_code(builder, instruction->place))
			add_instruction(builder, row, place.file);
	}
	return hit;
}

/* With no code to show, the row has only what the sample itself says. */
static void add_bare_hit(struct builder *builder, const struct hit *hit)
{
	add_instruction(builder,
			(struct annotation_row){ ANNOTATION_INSTRUCTION, hit->self.value,
						 hit->total.value, hit->frame.offset, hit->line,
						 .text = "" },
			hit->file);
}

static void add_line(struct builder *builder, string_id file, uint32_t line)
{
	const char *path = keep(builder, catalog_text(builder->profile->catalog, file));
	const char *text = line_text(builder, file, line);

	vector_push(&builder->code,
		    (struct annotation_row){
			    .kind = ANNOTATION_SOURCE, .line = line, .file = path, .text = text });
}

/* Interpreted code has no instructions to show. `before` is the hit before, or NULL. */
static void add_interpreted_hit(struct builder *builder, const struct hit *hit,
				const struct hit *before)
{
	const struct place *place = catalog_place(builder->profile->catalog, hit->frame.place);
	const bool goes_on = builder->annotation->is_interpreted && before &&
			     before->frame.image == hit->frame.image && before->line <= hit->line;
	uint64_t line = MAX(place->function_offset, hit->line - MIN(hit->line, LEADING_LINE_LIMIT));

	builder->annotation->is_interpreted = true;
	for (line = MAX(line, goes_on ? (uint64_t)before->line + 1 : 1); line < hit->line; line++)
		if (*line_text(builder, hit->file, (uint32_t)line))
			add_line(builder, hit->file, (uint32_t)line);
	if (!goes_on || before->line != hit->line)
		add_line(builder, hit->file, hit->line);
	vector_last(&builder->code).self += hit->self.value;
	vector_last(&builder->code).total += hit->total.value;
}

static void add_code(struct builder *builder, const hit_list *hits)
{
	const struct hit *hit = hits->items, *end = hit + hits->count;
	const struct hit *failed = NULL;

	while (hit < end) {
		CLEANUP(listing_fini) struct listing listing = { 0 };
		const struct hit *first = hit;
		struct error error;

		if (frame_is_interpreted(builder->profile->catalog, &hit->frame)) {
			add_interpreted_hit(builder, hit, hit == hits->items ? NULL : hit - 1);
			hit++;
		} else if (failed && failed->frame.image == hit->frame.image) {
			add_bare_hit(builder, hit++);
		} else if (listing_build(&listing, builder->profile, hit->frame, &error)) {
			hit = add_listing(builder, &listing, hit, end);
			if (hit == first)
				add_bare_hit(builder, hit++);
		} else {
			AUTO_FREE char *problem = xasprintf(
				"%s%s%s", error.cause, *error.remedy ? "; " : "", error.remedy);

			builder->problem = keep(builder, problem);
			failed = hit;
		}
	}
}

double annotation_heat(const struct annotation *annotation, const struct annotation_row *row)
{
	return MAX(percent_of(row->self, annotation->self),
		   percent_of(row->total, annotation->total));
}

static int compare_lines(const void *left, const void *right)
{
	const struct annotation_row *a = left, *b = right;

	return a->file != b->file ? strcmp(a->file, b->file) : COMPARE(a->line, b->line);
}

static int compare_weights(const void *left, const void *right)
{
	const struct annotation_row *a = left, *b = right;

	return a->total != b->total ? COMPARE(b->total, a->total) : compare_lines(a, b);
}

static void add_hot_lines(struct builder *builder, annotation_rows *rows)
{
	CLEANUP(vector_fini) annotation_rows runs = { 0 };
	CLEANUP(vector_fini) annotation_rows lines = { 0 };
	size_t shown = 0;

	vector_for_each(row, &builder->code)
		if (row->kind == ANNOTATION_SOURCE && row->total)
			vector_push(&runs, *row);
	vector_sort(&runs, compare_lines);
	vector_for_each(run, &runs) {
		if (lines.count && !compare_lines(run, &vector_last(&lines))) {
			vector_last(&lines).self += run->self;
			vector_last(&lines).total += run->total;
		} else {
			vector_push(&lines, *run);
		}
	}
	vector_sort(&lines, compare_weights);
	vector_for_each(line, &lines) {
		if (shown == HOT_LINE_LIMIT ||
		    annotation_heat(builder->annotation, line) < HOT_LINE_LEAST_PERCENT)
			continue;
		if (!shown++)
			add_text(builder, rows, ANNOTATION_HEADING,
				 "    Self   Total  Hottest lines");
		line->kind = ANNOTATION_HOT_LINE;
		vector_push(rows, *line);
	}
}

/* Without its binary, nothing says how a function was built. */
static bool has_binary(const struct profile *profile, const hit_list *hits)
{
	return hits->count && image_store_binary(profile->images, hits->items[0].frame.image);
}

static void add_title(struct builder *builder, annotation_rows *rows,
		      const struct profile_event *event, const hit_list *hits)
{
	const struct function *function = builder->function;
	const struct weight own = profile_self_weight(builder->profile, event, builder->id);
	struct weight self = { 0 }, total = { 0 };

	vector_for_each(hit, hits) {
		weight_add(&self, &hit->self);
		weight_add(&total, &hit->total);
	}
	builder->annotation->self = self.value;
	builder->annotation->total = total.value;
	add_text(builder, rows, ANNOTATION_HEADING, "%s%s in %s", function->name,
		 function_suffix(function), function->library);
	if (own.value == self.value)
		add_text(builder, rows, ANNOTATION_NOTE,
			 "Self %.2f%% (%s), total %.2f%% (%s). The shares below are of these.",
			 profile_percent(event, self.value), measure_format(event, &self).text,
			 profile_percent(event, total.value), measure_format(event, &total).text);
	else
		add_text(builder, rows, ANNOTATION_NOTE,
			 "Self %.2f%% (%s). With all inlined code %.2f%%, and total %.2f%%: the "
			 "shares below are of these two.",
			 profile_percent(event, own.value), measure_format(event, &own).text,
			 profile_percent(event, self.value), profile_percent(event, total.value));
	if (builder->problem)
		add_text(builder, rows, ANNOTATION_NOTE, "No disassembly: %s.", builder->problem);
	if (builder->missing && builder->annotation->is_interpreted && *builder->missing == '<')
		add_text(builder, rows, ANNOTATION_NOTE, "No source: %s is not a file.",
			 builder->missing);
	else if (builder->missing)
		add_text(builder, rows, ANNOTATION_NOTE, "No source: %s %s; give --source-dir DIR.",
			 builder->missing, source_result_text(builder->why_missing));
	else if (!builder->sources.count && has_binary(builder->profile, hits))
		add_text(builder, rows, ANNOTATION_NOTE,
			 "No source: there is no debug data; build with -g, or give --debug-dir "
			 "DIR.");
}

void annotation_build(struct annotation *annotation, const struct profile *profile,
		      const struct profile_event *event, function_id function)
{
	CLEANUP(builder_fini)
	struct builder builder = { .annotation = annotation,
				   .profile = profile,
				   .id = function,
				   .function = profile_function(profile, function),
				   .access = source_access_new(profile, profile->search) };
	CLEANUP(vector_fini) hit_list hits = { 0 };
	annotation_rows *rows = &annotation->rows;

	hits_find(&hits, profile, event, function);
	if (hits.count)
		add_code(&builder, &hits);
	add_title(&builder, rows, event, &hits);
	add_hot_lines(&builder, rows);
	add_text(&builder, rows, ANNOTATION_HEADING, "    Self   Total  Source%s",
		 annotation->is_interpreted ? "" : " and instructions");
	vector_for_each(row, &builder.code)
		vector_push(rows, *row);
}

static void append_share(uint64_t part, uint64_t whole, struct buffer *out)
{
	if (part)
		buffer_printf(out, "%*.2f%%", SHARE_WIDTH - 1, percent_of(part, whole));
	else
		buffer_printf(out, "%*s", SHARE_WIDTH, "");
}

void annotation_append_row(const struct annotation *annotation, const struct annotation_row *row,
			   struct buffer *out)
{
	const char *gap = *row->text ? "  " : "";
	const bool is_indented = annotation->is_interpreted && row->kind == ANNOTATION_SOURCE;

	if (row->kind == ANNOTATION_HEADING || row->kind == ANNOTATION_NOTE) {
		buffer_append_text(out, row->text);
		return;
	}
	append_share(row->self, annotation->self, out);
	append_share(row->total, annotation->total, out);
	if (row->kind == ANNOTATION_INSTRUCTION)
		buffer_printf(out, "  %10" PRIx64 ":%s%s", row->address, gap, row->text);
	else
		buffer_printf(out, "  %s:%" PRIu32 "%s%s", text_base_name(row->file), row->line,
			      gap, row->text + (is_indented ? 0 : strspn(row->text, " ")));
}
