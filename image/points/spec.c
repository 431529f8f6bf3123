#include "image/points/spec.h"

#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <errno.h>

void spec_fini(struct spec *spec)
{
	free(spec->file);
	free(spec->function);
	free(spec->text);
}

static bool parse_number(const char *text, uint64_t *number)
{
	char *end;

	errno = 0;
	/* Not base 0: --lines shows line 10 as 010. */
	*number = strtoull(text, &end, text_starts_with(text, "0x") ? 16 : 10);
	return isdigit((unsigned char)*text) && !*end && !errno && *number <= INT32_MAX;
}

/* The first colon that is not half of C++'s "::", or "@", or "+" before a digit; else the end. */
static const char *find_separator(const char *text)
{
	for (; *text; text++)
		if (text_starts_with(text, "::"))
			text++;
		else if (text_starts_with(text, "[abi:"))
			text += strlen("[abi");
		else if (*text == ':' || *text == '@' ||
			 (*text == '+' && isdigit((unsigned char)text[1])))
			break;
	return text;
}

static bool is_identifier(const char *text)
{
	for (; *text; text++)
		if (!isalnum((unsigned char)*text) && !strchr("_:.$~<>", *text))
			return false;
	return true;
}

static bool looks_like_file(const char *text, size_t length)
{
	const char *dot = memrchr(text, '.', length);

	/* A clone's symbol has dots too, but ends in a number; Go's have no known extension. */
	return dot && dot + 1 < text + length && text + length - dot <= 4 &&
	       isalpha((unsigned char)dot[1]) && !memchr(text, '(', length);
}

static bool parse_detail(char separator, const char *detail, struct spec *spec)
{
	const size_t length = strlen(detail);
	const bool quoted = length >= 2 && strchr("'\"", *detail) && detail[length - 1] == *detail;

	if (separator == '+' || (separator == ':' && !detail[strspn(detail, "0123456789")])) {
		spec->kind = separator == '+' ? SPEC_OFFSET : SPEC_RELATIVE_LINE;
		return parse_number(detail, &spec->number);
	}
	/* A shell may have taken the quotes away, so what cannot be a name is text too. */
	if (quoted || separator == ':' || !is_identifier(detail))
		spec->kind = SPEC_TEXT;
	else
		spec->kind = text_equal(detail, "return") ? SPEC_RETURN : SPEC_CALLEE;
	spec->may_be_callee = !quoted && separator == '@';
	spec->text = quoted ? xstrndup(detail + 1, length - 2) : xstrdup(detail);
	return spec->text[strspn(spec->text, " \t")];
}

static bool parse(const char *text, struct spec *spec)
{
	const char *colon = strchr(text, ':');

	if (colon && colon[1] != ':' && !memchr(text, '@', (size_t)(colon - text)) &&
	    looks_like_file(text, (size_t)(colon - text))) {
		spec->file = xstrndup(text, (size_t)(colon - text));
		text = colon + 1;
		if (isdigit((unsigned char)*text)) {
			spec->kind = SPEC_FILE_LINE;
			return parse_number(text, &spec->number);
		}
	}

	const char *separator = find_separator(text);

	spec->function = xstrndup(text, (size_t)(separator - text));
	return *spec->function && (!*separator || parse_detail(*separator, separator + 1, spec));
}

bool spec_parse(const char *text, struct spec *spec, struct error *error)
{
	*spec = (struct spec){ .kind = SPEC_ENTRY };
	if (parse(text, spec))
		return true;
	error_set(error, "'%s' is not a probe point", text);
	return error_remedy(error, "write func, func:LINE, func+BYTES, file.c:LINE, func@callee, "
				   "func@'text' or func@return");
}
