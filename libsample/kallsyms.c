#include "libsample/kallsyms.h"

#include "base/words.h"

bool kallsyms_next(struct cursor *text, struct kallsyms_line *line)
{
	while (cursor_left(text)) {
		struct cursor rest = words_take_line(text);

		if (!words_take_hex(&rest, &line->address))
			continue;
		const struct cursor type = words_take(&rest);
		const struct cursor name = words_take(&rest);
		const struct cursor module = words_take(&rest);

		if (cursor_left(&type) != 1 || !cursor_left(&name))
			continue;
		line->type = (char)*type.at;
		line->name = (const char *)name.at;
		line->name_length = MIN(cursor_left(&name), KERNEL_NAME_SIZE - 1);
		line->module = (const char *)module.at;
		line->module_length = cursor_left(&module);
		return true;
	}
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
