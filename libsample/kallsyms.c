#include "libsample/kallsyms.h"

#include "base/words.h"

bool kallsyms_parse(struct cursor text, struct kallsyms_line *line)
{
	if (!words_take_hex(&text, &line->address))
		return false;

	const struct cursor type = words_take(&text);
	const struct cursor name = words_take(&text);
	const struct cursor module = words_take(&text);

	if (cursor_left(&type) != 1 || !cursor_left(&name) ||
	    (cursor_left(&module) && (*module.at != '[' || module.end[-1] != ']')))
		return false;
	line->type = (char)*type.at;
	line->name = (const char *)name.at;
	line->name_length = MIN(cursor_left(&name), KERNEL_NAME_SIZE - 1);
	line->module = (const char *)module.at;
	line->module_length = cursor_left(&module);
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
