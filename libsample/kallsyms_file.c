#include "libsample/kallsyms_file.h"

#include "base/file.h"
#include "base/lines.h"
#include "libsample/kallsyms.h"

enum {
	KALLSYMS_SIZE_LIMIT = 256 * 1024 * 1024
};

#define REMEDY "copy /proc/kallsyms as root, unchanged"

bool kallsyms_read_file(const char *path, struct buffer *text, struct error *problem)
{
	CLEANUP(buffer_fini) struct buffer saved = { 0 };
	struct kallsyms_line symbol;

	*problem = (struct error){ 0 };
	if (!file_read_all(path, KALLSYMS_SIZE_LIMIT, &saved, problem))
		return false;

	CLEANUP(input_freep) struct input *input = input_over(saved.bytes, saved.size, path);
	CLEANUP(lines_freep) struct lines *lines = lines_new(input, problem);

	if (!lines)
		return false;
	for (struct line line; lines_next(lines, &line);) {
		if (kallsyms_parse(cursor_over(line.text, line.length), &symbol)) {
			buffer_append(text, line.text, line.length);
			buffer_append_byte(text, '\n');
		} else if (!line_is_comment(&line)) {
			lines_reject(lines, &line);
		}
	}
	if (!text->size) {
		error_set(problem, "%s has no line of the form ADDRESS TYPE NAME", path);
		return error_remedy(problem, REMEDY);
	}

	const char *first = lines_next_warning(lines);

	if (first) {
		error_set(problem, "%s%s", first,
			  lines_count_rejects(lines) > 1 ? " (and so are others)" : "");
		error_remedy(problem, REMEDY);
	}
	return true;
}
