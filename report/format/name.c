#include "report/format/name.h"

#include "base/text.h"
#include "image/symbols/demangle.h"

#include <ctype.h>

#define ELLIPSIS ".."

/* What parts scopes in C++ and Rust, in Go, or in Java. A dot also starts a compiler's suffix. */
static const char *separator_of(const char *name)
{
	const char *dot = strrchr(name, '.');

	if (strstr(name, "::"))
		return "::";
	if (strchr(name, '/'))
		return "/";
	if (!dot || strstr(name, "+0x") || strstr(name, ".cold") || isdigit((unsigned char)dot[1]))
		return NULL;
	return ".";
}

/* The next separator outside brackets, or NULL. What follows "operator" is one name. */
static const char *next_separator(const char *at, const char *separator)
{
	if (text_starts_with(at, "operator") && !text_is_name_part(at[strlen("operator")]))
		return NULL;
	for (unsigned depth = 0; *at; at++) {
		if (!depth && text_starts_with(at, separator))
			return at;
		if (strchr("<([{", *at))
			depth++;
		else if (depth && strchr(">)]}", *at))
			depth--;
	}
	return NULL;
}

static void append_cut(struct buffer *out, const char *name, size_t width)
{
	const bool is_marked = text_count_characters(name) > width && width > strlen(ELLIPSIS);
	const char *end = name;
	uint32_t character;

	for (size_t left = width - (is_marked ? strlen(ELLIPSIS) : 0); left && *end; left--) {
		const size_t length = text_decode_utf8(end, &character);

		end += MAX(length, 1);
	}
	buffer_append(out, name, (size_t)(end - name));
	buffer_append_text(out, is_marked ? ELLIPSIS : "");
}

void name_append_fitted(struct buffer *out, const char *name, size_t width)
{
	CLEANUP(buffer_fini) struct buffer short_name = { 0 };

	if (strlen(name) <= width || text_count_characters(name) <= width) {
		buffer_append_text(out, name);
		return;
	}
	demangle_append(&short_name, name, NAME_SHORT);
	name = buffer_text(&short_name);

	const char *separator = separator_of(name), *at;
	size_t length = text_count_characters(name);

	if (length <= width)
		separator = NULL;
	while (separator && (at = next_separator(name, separator))) {
		for (; name < at + strlen(separator); name++)
			length -= ((uint8_t)*name & 0xc0) != 0x80;
		if (strlen(ELLIPSIS) + strlen(separator) + length <= width) {
			buffer_printf(out, ELLIPSIS "%s", at);
			return;
		}
	}
	append_cut(out, name, width);
}
