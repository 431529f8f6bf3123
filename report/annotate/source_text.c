#include "report/annotate/source_text.h"

#include "base/text.h"

enum {
	LINE_LENGTH_LIMIT = 400,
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
	for (size_t at = 0; at < source->bytes.size; at++)
		if (!at || source->bytes.bytes[at - 1] == '\n')
			vector_push(&source->lines, at);
}

void source_text_append_line(const struct source_text *source, uint32_t line, struct buffer *out)
{
	char text[LINE_LENGTH_LIMIT + TAB_WIDTH];
	size_t length = 0;

	if (!line || line > source->lines.count)
		return;
	for (size_t at = source->lines.items[line - 1];
	     at < source->bytes.size && length < LINE_LENGTH_LIMIT; at++) {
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
