#include "libsample/kallsyms.h"

#include "base/lines.h"

bool kallsyms_parse(struct cursor text, struct kallsyms_line *line)
{
	struct scan rest = scan_of_cursor(text);

	if (!scan_hex_word(&rest, &line->address))
		return false;

	const struct scan type = scan_next_word(&rest);
	const struct scan name = scan_next_word(&rest);
	const struct scan module = scan_next_word(&rest);

	if (scan_length(type) != 1 || scan_is_empty(name) ||
	    (!scan_is_empty(module) && (*module.at != '[' || module.end[-1] != ']')))
		return false;
	line->type = *type.at;
	line->name = name.at;
	line->name_length = MIN(scan_length(name), KERNEL_NAME_SIZE - 1);
	line->module = module.at;
	line->module_length = scan_length(module);
	return true;
}

bool kallsyms_next(struct cursor *text, struct kallsyms_line *line)
{
	while (cursor_left(text))
		if (kallsyms_parse(line_take(text), line))
			return true;
	return false;
}

bool kallsyms_is_function(const struct kallsyms_line *line)
{
	const char type = (char)(line->type | 0x20);

	return (type == 't' || type == 'w') && line->address && line->name[0] != '$' &&
	       line->name[0] != '.';
}

bool kallsyms_is_named(const struct kallsyms_line *line, const char *name)
{
	return line->name_length == strlen(name) &&
	       memcmp(line->name, name, line->name_length) == 0;
}
