#include "image/points/matching.h"

#include "base/memory.h"
#include "base/text.h"
#include "image/symbols/demangle.h"

#include <ctype.h>

static const char *last_component(const char *name)
{
	for (const char *at; (at = strstr(name, "::"));)
		name = at + 2;
	return name;
}

void typed_name_init(struct typed_name *typed, const char *text)
{
	CLEANUP(buffer_fini) struct buffer name = { 0 };
	AUTO_FREE char *stem = xstrndup(text, symbol_stem_length(text));

	*typed = (struct typed_name){ .text = text };
	demangle_append(&name, stem, NAME_SHORT);

	const char *bare = last_component(buffer_text(&name));

	buffer_append(&typed->bare, bare,
		      strcspn(bare, text_starts_with(bare, "operator") ? "" : "<(["));
	buffer_text(&typed->bare);
}

void typed_name_fini(struct typed_name *typed)
{
	buffer_fini(&typed->bare);
}

bool typed_name_may_be(const struct typed_name *typed, const char *plain_name)
{
	const size_t length = typed->bare.size;

	return strncmp(plain_name, (const char *)typed->bare.bytes, length) == 0 &&
	       (!plain_name[length] || plain_name[length] == '<');
}

/* Compares from the end, whatever the spacing. */
static enum match match_end(const char *name, size_t length, const char *typed)
{
	const char *at = name + length;

	for (const char *wanted = typed + strlen(typed); wanted-- > typed;) {
		if (*wanted == ' ')
			continue;
		while (at > name && at[-1] == ' ')
			at--;
		if (at == name || *--at != *wanted)
			return MATCH_NONE;
	}
	/* A space comes after the return type of a template. */
	return at == name || at[-1] == ' ' ? MATCH_WHOLE : at[-1] == ':' ? MATCH_END : MATCH_NONE;
}

enum match typed_name_match(const struct typed_name *typed, const char *symbol)
{
	if (text_equal(symbol, typed->text))
		return MATCH_WHOLE;
	/* A mangled name holds its identifiers as they are, but spells operators its own way. */
	if (isalnum((unsigned char)*typed->bare.bytes) &&
	    !text_starts_with((const char *)typed->bare.bytes, "operator") &&
	    !strstr(symbol, (const char *)typed->bare.bytes))
		return MATCH_NONE;

	AUTO_FREE char *stem = xstrndup(symbol, symbol_stem_length(symbol));
	CLEANUP(buffer_fini) struct buffer full = { 0 }, brief = { 0 };

	if (text_equal(stem, typed->text))
		return MATCH_WHOLE;
	demangle_append(&full, stem, NAME_FULL);
	demangle_append(&brief, stem, NAME_SHORT);

	const char *name = buffer_text(&full), *close = strrchr(name, ')'),
		   *open = strrchr(name, '(');
	const enum match matches[] = {
		match_end(buffer_text(&brief), brief.size, typed->text),
		match_end(name, full.size, typed->text),
		close ? match_end(name, (size_t)(close + 1 - name), typed->text) : MATCH_NONE,
		open ? match_end(name, (size_t)(open - name), typed->text) : MATCH_NONE,
	};

	return MAX(MAX(matches[0], matches[1]), MAX(matches[2], matches[3]));
}

enum symbol_role symbol_role_of(const char *symbol)
{
	const char *suffix = symbol + symbol_stem_length(symbol);

	return strstr(suffix, ".cold")	  ? SYMBOL_COLD
	       : strstr(suffix, ".part.") ? SYMBOL_PART
					  : SYMBOL_ENTRY;
}

bool path_matches(const char *path, const char *typed)
{
	while (text_starts_with(typed, "./") || text_starts_with(typed, "../"))
		typed = strchr(typed, '/') + 1;

	const size_t before = strlen(path) - strlen(typed);

	return text_ends_with(path, typed) && (!before || path[before - 1] == '/');
}
