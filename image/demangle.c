#include <config.h>

#include "image/demangle.h"

#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <setjmp.h>

/* Keeps out libiberty.h, whose allocators have the names of ours. */
#define LIBIBERTY_H
#ifdef HAVE_LIBIBERTY_DEMANGLE_H
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

enum {
	/* Back references let a short symbol stand for gigabytes, so both ends are bounded. */
	SYMBOL_LENGTH_LIMIT = 8 * 1024,
	DEMANGLED_LENGTH_LIMIT = 64 * 1024 - 1,
};

struct sink {
	struct buffer *out;
	size_t start;
	jmp_buf overflow;
};

/* The demanglers that take a callback use the heap only for Rust's Unicode names. */
static void collect(const char *text, size_t length, void *context)
{
	struct sink *sink = context;

	if (sink->out->size - sink->start + length > DEMANGLED_LENGTH_LIMIT)
		longjmp(sink->overflow, 1);
	buffer_append(sink->out, text, length);
}

static bool run_demangler(struct buffer *out, const char *symbol, int options,
			  int (*demangler)(const char *, int, demangle_callbackref, void *))
{
	struct sink sink = { .out = out, .start = out->size };

	if (setjmp(sink.overflow) == 0 && demangler(symbol, options, collect, &sink))
		return true;
	out->size = sink.start;
	return false;
}

static bool append_demangled(struct buffer *out, const char *symbol, int options)
{
	if ((!text_starts_with(symbol, "_Z") && !text_starts_with(symbol, "_R")) ||
	    strlen(symbol) > SYMBOL_LENGTH_LIMIT)
		return false;
	/* Rust's older scheme is also valid C++, and LLVM's suffix is valid in neither of them. */
	const char *suffix = strstr(symbol, ".llvm.");
	AUTO_FREE char *bare =
		xstrndup(symbol, suffix ? (size_t)(suffix - symbol) : strlen(symbol));

	return run_demangler(out, bare, options, rust_demangle_callback) ||
	       run_demangler(out, bare, options | DMGL_NO_RECURSE_LIMIT,
			     cplus_demangle_v3_callback);
}

static bool is_word_character(char character)
{
	return isalnum((unsigned char)character) || character == '_';
}

/* The length of the operator's name that starts here, whose brackets are not brackets; or 0. */
static size_t operator_length(const char *name, const char *at)
{
	const size_t word = strlen("operator");

	if (!text_starts_with(at, "operator") || (at > name && is_word_character(at[-1])) ||
	    is_word_character(at[word]))
		return 0;
	if (text_starts_with(at + word, "()"))
		return word + 2;
	return word + (at[word] == ' ' ? 1 : MIN(strspn(at + word, "<>=-*"), 3));
}

/* Past the bracket that closes the one at `at`, or NULL. */
static const char *skip_group(const char *name, const char *at)
{
	unsigned angles = 0, rounds = 0;

	do {
		const size_t length = operator_length(name, at);

		if (length) {
			at += length;
			continue;
		}
		rounds += (unsigned)((*at == '(') - (*at == ')' && rounds));
		if (!rounds)
			angles +=
				(unsigned)((*at == '<') - (*at == '>' && at[-1] != '-' && angles));
		if (!*at++)
			return NULL;
	} while (angles || rounds);
	return at;
}

/* Brackets that follow a name hold its arguments; others are part of it, as in Go's (*T).Method. */
static bool opens_arguments(const char *name, const char *at)
{
	if (at == name || (*at != '<' && *at != '('))
		return false;
	if (*at == '<' && at[-1] == ':')
		return !text_starts_with(at, "<impl ");
	return is_word_character(at[-1]) || strchr(")]>}", at[-1]) ||
	       (at[-1] != '.' && at[-1] != ':' && strstr(name, "operator"));
}

static const char *skip_qualifiers(const char *at)
{
	static const char *const qualifiers[] = { " const", " volatile", " &&", " &" };

	for (size_t i = 0; i < ARRAY_COUNT(qualifiers); i++)
		if (text_starts_with(at, qualifiers[i]))
			at += strlen(qualifiers[i]);
	return at;
}

static void append_short(struct buffer *out, const char *name)
{
	const size_t start = out->size;
	bool is_operator = false;

	for (const char *at = name; *at;) {
		const size_t length = operator_length(name, at);
		const char *end =
			!length && opens_arguments(name, at) ? skip_group(name, at) : NULL;

		if (!end) {
			is_operator |= length;
			buffer_append(out, at, MAX(length, 1));
			at += MAX(length, 1);
			continue;
		}
		if (at[-1] == ':' || at[-1] == ' ')
			out->size -= MIN(out->size - start, at[-1] == ':' ? 2u : 1u);
		/* What stands before a template's name and a space is its return type. */
		if (*at == '<' && *end == '(' && !is_operator) {
			const char *kept = buffer_text(out) + start;
			const char *space = strchr(kept, ' ');

			if (space && !memchr(kept, '(', (size_t)(space - kept)) && *kept != '<') {
				out->size -= (size_t)(space + 1 - kept);
				memmove(out->bytes + start, space + 1, out->size - start);
			}
		}
		at = *at == '(' ? skip_qualifiers(end) : end;
	}
}

void demangle_append(struct buffer *out, const char *symbol, enum name_style style)
{
	if (style == NAME_RAW) {
		buffer_append_text(out, symbol);
		return;
	}
	CLEANUP(buffer_fini) struct buffer name = { 0 };
	const char *stub = text_ends_with(symbol, "@plt") ? "@plt" : "";
	AUTO_FREE char *bare = xstrndup(symbol, strlen(symbol) - strlen(stub));

	if (!append_demangled(&name, bare, style == NAME_FULL ? DMGL_PARAMS | DMGL_ANSI : 0))
		buffer_append_text(&name, bare);
	if (style == NAME_SHORT)
		append_short(out, buffer_text(&name));
	else
		buffer_append(out, name.bytes, name.size);
	buffer_append_text(out, stub);
}
