#include "image/symbols/shared_name.h"

#include "image/symbols/demangle.h"
#include "image/symbols/symbols.h"

bool shared_name_next(const char **rest, struct buffer *member)
{
	const char *start = *rest + (name_is_shared(*rest) ? strlen(SHARED_PREFIX) : 0);
	const char *separator = strstr(start, SHARED_SEPARATOR);
	const size_t length = separator ? (size_t)(separator - start) : strlen(start);

	buffer_clear(member);
	buffer_append(member, start, length);
	*rest = start + length + (separator ? strlen(SHARED_SEPARATOR) : 0);
	return length;
}

void source_name_of(struct buffer *name, const char *symbol, bool is_short)
{
	AUTO_FREE char *stem = xstrndup(symbol, symbol_stem_length(symbol));

	buffer_clear(name);
	demangle_append(name, stem, is_short ? NAME_SHORT : NAME_FULL);
}

bool shared_name_find(const char *name, const char *callee, struct buffer *member)
{
	CLEANUP(buffer_fini) struct buffer wanted = { 0 };
	CLEANUP(buffer_fini) struct buffer symbol = { 0 };
	CLEANUP(buffer_fini) struct buffer spelled = { 0 };
	/* gcc's DWARF gives a static C++ function no linkage name, and so no parameters. */
	const bool is_short = !symbol_is_mangled(callee);
	unsigned matches = 0;

	for (const char *rest = name; shared_name_next(&rest, member);)
		if (text_equal(buffer_text(member), callee))
			return true;
	source_name_of(&wanted, callee, is_short);
	for (const char *rest = name; shared_name_next(&rest, &symbol);) {
		source_name_of(&spelled, buffer_text(&symbol), is_short);
		if (text_equal(buffer_text(&spelled), buffer_text(&wanted)) && !matches++)
			buffer_append_text(member, buffer_text(&symbol));
	}
	return matches == 1;
}
