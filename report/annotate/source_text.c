#include "report/annotate/source_text.h"

#include "base/lines.h"
#include "base/text.h"

enum {
	SHOWN_LENGTH_LIMIT = 400,
	TAB_WIDTH = 4,
};

void source_text_fini(struct source_text *source)
{
	buffer_fini(&source->bytes);
	vector_fini(&source->lines);
}

void source_text_load(struct source_text *source, struct source_access *access, const char *path)
{
	source->result =
		*path ? source_access_read(access, path, &source->bytes) : SOURCE_NOT_FOUND;
	for (struct cursor rest = cursor_over(source->bytes.bytes, source->bytes.size);
	     cursor_left(&rest);)
		vector_push(&source->lines, (size_t)(line_take(&rest).at - source->bytes.bytes));
}

void source_text_append_line(const struct source_text *source, uint32_t line, struct buffer *out)
{
	char text[SHOWN_LENGTH_LIMIT + TAB_WIDTH];
	size_t length = 0;

	if (!line || line > source->lines.count)
		return;
	for (size_t at = source->lines.items[line - 1];
	     at < source->bytes.size && length < SHOWN_LENGTH_LIMIT; at++) {
		const char byte = (char)source->bytes.bytes[at];

		if (byte == '\n' || byte == '\r')
			break;
		do
			text[length++] = (char)(byte == '\t' ? ' ' : byte);
		while (byte == '\t' && length % TAB_WIDTH);
	}
	text[length] = 0;
	text_append_printable(out, text);
}
