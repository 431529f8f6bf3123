#include "image/points/excerpt.h"

#include "base/lines.h"
#include "base/text.h"
#include "image/points/function.h"
#include "image/points/statements.h"

#include <ctype.h>

enum {
	FUNCTION_LINE_LIMIT = 1000 * 1000,
	LINES_AFTER_CODE_LIMIT = 200,
	MATCHES_SHOWN = 6,
	MATCH_TEXT_SHOWN = 60,
};

/* Follows braces through C-like source, outside comments and literals. */
struct nesting {
	int depth;
	bool opened;
	bool in_comment;
};

static void nesting_scan(struct nesting *nesting, const char *at)
{
	for (; *at; at++) {
		if (nesting->in_comment) {
			nesting->in_comment = !text_starts_with(at, "*/");
			at += !nesting->in_comment;
		} else if (text_starts_with(at, "/*")) {
			nesting->in_comment = true;
			at++;
		} else if (text_starts_with(at, "//")) {
			return;
		} else if (*at == '"' || *at == '\'') {
			const char quote = *at;

			while (*++at != quote)
				if (!*at || (*at == '\\' && !*++at))
					return;
		} else {
			nesting->depth += (*at == '{') - (*at == '}');
			nesting->opened |= *at == '{';
		}
	}
}

/* The debug data knows only the last line with code; the source shows where the function ends. */
static void attach_source(struct excerpt *excerpt)
{
	const size_t with_code = excerpt->lines.count;
	const char *source = buffer_text(&excerpt->source);
	struct cursor rest = cursor_over(source, strlen(source));
	struct nesting nesting = { 0 };

	for (uint32_t line = 1; cursor_left(&rest) && line < excerpt->first_line; line++)
		line_take(&rest);
	for (size_t i = 0;
	     cursor_left(&rest) && (i < with_code || nesting.depth > 0 || !nesting.opened); i++) {
		const struct cursor line = line_take(&rest);
		char *text = (char *)line.at;

		if (i == with_code + LINES_AFTER_CODE_LIMIT) {
			excerpt->lines.count = with_code;
			return;
		}
		text[cursor_left(&line)] = '\0';
		nesting_scan(&nesting, text);
		vector_extend_to(&excerpt->lines, i + 1);
		excerpt->lines.items[i].text = text;
		excerpt->has_source = true;
	}
}

static void mark_lines_with_code(struct excerpt *excerpt, const struct function *function)
{
	CLEANUP(vector_fini) line_list lines = { 0 };

	vector_for_each(copy, &function->copies)
		statements_list_lines(copy->routine, function->declared.file, &lines);
	vector_for_each(line, &lines)
		if (*line - excerpt->first_line < excerpt->lines.count)
			excerpt->lines.items[*line - excerpt->first_line].has_code = true;
	excerpt->lines.items[0].has_code = true;
}

bool excerpt_init(struct excerpt *excerpt, const struct function *function,
		  const struct survey *survey, const struct search *search, struct error *error)
{
	const struct position declared = function->declared;
	uint32_t last = declared.line;

	*excerpt = (struct excerpt){ .path = string_set_text(&survey->paths, declared.file),
				     .first_line = declared.line };
	if (!declared.line && binary_dwarf_flaw(survey->binary)) {
		*error = *binary_dwarf_flaw(survey->binary);
		return error_context(error, "the lines of this function are unknown");
	}
	if (!declared.line) {
		error_set(error, "%s has no debug data for this function, so its lines are unknown",
			  binary_file(survey->binary)->path);
		return error_remedy(error,
				    "build it with -g or give --debug-dir; its entry, an offset "
				    "and @return work without");
	}
	vector_for_each(copy, &function->copies) {
		const uint32_t own = statements_last_line(copy->routine, copy->scope);

		last = MAX(last, own);
	}
	vector_extend_to(&excerpt->lines, MIN(last - declared.line, FUNCTION_LINE_LIMIT) + 1);

	CLEANUP(vector_fini) source_users users = { 0 };

	source_users_add_authors(&users, survey->binary);
	excerpt->result = source_file_read(search, excerpt->path, &users, &excerpt->source);
	if (excerpt->result == SOURCE_READ)
		attach_source(excerpt);
	mark_lines_with_code(excerpt, function);
	return true;
}

const char *excerpt_explain_absence(const struct excerpt *excerpt)
{
	return excerpt->result == SOURCE_REFUSED ? source_result_text(SOURCE_REFUSED)
						 : "is not here";
}

void excerpt_fini(struct excerpt *excerpt)
{
	vector_fini(&excerpt->lines);
	buffer_fini(&excerpt->source);
}

enum fit {
	FIT_NONE,
	FIT_INSIDE_TOKEN, /* as "next =" is in "my_next == 0" */
	FIT_WHOLE_TOKENS,
};

static enum fit fit_at(const char *line, const char *start, const char *text)
{
	const char *at = start;
	char last = 0;

	for (; *text; text++) {
		if (isspace((unsigned char)*text))
			continue;
		while (last && isspace((unsigned char)*at))
			at++;
		if (*at++ != *text)
			return FIT_NONE;
		last = *text;
	}
	if ((start > line && text_is_name_part(start[-1]) && text_is_name_part(*start)) ||
	    (text_is_name_part(last) && text_is_name_part(*at)) || (last == '=' && *at == '='))
		return FIT_INSIDE_TOKEN;
	return FIT_WHOLE_TOKENS;
}

/* A line with code outranks a comment, and whole tokens outrank parts of them. */
static unsigned rank_line(const struct excerpt_line *line, const char *text)
{
	enum fit best = FIT_NONE;

	for (const char *at = line->text; at && *at; at++) {
		const enum fit fit = fit_at(line->text, at, text);

		best = MAX(best, fit);
	}
	return best ? 2 * best + line->has_code : 0;
}

bool excerpt_find_text(const struct excerpt *excerpt, const char *text, uint32_t *relative_line,
		       struct error *error)
{
	CLEANUP(buffer_fini) struct buffer list = { 0 };
	unsigned best = 1, count = 0;

	if (!excerpt->has_source) {
		error_set(error, "text cannot be matched, since the source %s %s", excerpt->path,
			  excerpt_explain_absence(excerpt));
		return error_remedy(
			error, "give its folder with --source-dir, or name the line by number");
	}
	for (uint32_t i = 0; i < excerpt->lines.count; i++) {
		const struct excerpt_line *line = &excerpt->lines.items[i];
		const unsigned rank = rank_line(line, text);

		if (rank < best)
			continue;
		if (rank > best)
			list.size = count = 0;
		best = rank;
		*relative_line = i;
		if (count++ < MATCHES_SHOWN)
			buffer_printf(&list, "%s:%u '%.*s'", list.size ? ", " : "", i,
				      MATCH_TEXT_SHOWN, line->text + strspn(line->text, " \t"));
	}
	if (count == 1)
		return true;
	if (!count) {
		error_set(error, "no line of the function holds '%s'", text);
		return error_remedy(error, "see its lines with cgprobe --lines");
	}
	error_set(error, "'%s' is ambiguous, since %u lines hold it: %s%s", text, count,
		  buffer_text(&list), count > MATCHES_SHOWN ? ", ..." : "");
	return error_remedy(error, "give more of the text, or one of those numbers");
}
