#include <config.h>

#include "image/symbols/demangle.h"

#include "base/memory.h"
#include "base/text.h"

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

/* The length of the operator's name that starts here, whose brackets are not brackets; or 0. */
static size_t operator_length(const char *name, const char *at)
{
	/* Those that hold a bracket; the longest first, since template arguments may follow. */
	static const char *const signs[] = { "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=",
					     ">=",  "->",  "()",  "<",	 ">",  " " };
	const size_t word = strlen("operator");

	if (!text_starts_with(at, "operator") || (at > name && text_is_name_part(at[-1])) ||
	    text_is_name_part(at[word]))
		return 0;
	for (size_t i = 0; i < ARRAY_COUNT(signs); i++)
		if (text_starts_with(at + word, signs[i]))
			return word + strlen(signs[i]);
	return word;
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
static bool opens_arguments(const char *name, const char *at, bool is_operator)
{
	if (at == name || (*at != '<' && *at != '('))
		return false;
	if (at[-1] == ':')
		return *at == '<' && !text_starts_with(at, "<impl ");
	return is_operator || text_is_name_part(at[-1]) || strchr(")]>}", at[-1]);
}

static const char *skip_qualifiers(const char *at)
{
	static const char *const qualifiers[] = { " const", " volatile", " &&", " &" };

	for (size_t i = 0; i < ARRAY_COUNT(qualifiers); i++)
		if (text_starts_with(at, qualifiers[i]))
			at += strlen(qualifiers[i]);
	return at;
}

/* What stands before a function template's name and a space is its return type. */
static void drop_return_type(struct buffer *name)
{
	const char *text = buffer_text(name);
	size_t length = 0;

	for (const char *at = text; !strchr("(<{[", *at) && !operator_length(text, at); at++)
		if (*at == ' ')
			length = (size_t)(at + 1 - text);
	name->size -= length;
	memmove(name->bytes, text + length, name->size);
}

static void shorten(struct buffer *out, const char *name)
{
	bool is_operator = false;

	for (const char *at = name; *at;) {
		const size_t length = operator_length(name, at);

		if (length || !opens_arguments(name, at, is_operator)) {
			is_operator |= length;
			buffer_append(out, at, MAX(length, 1));
			at += MAX(length, 1);
			continue;
		}
		const char *end = skip_group(name, at);

		if (!end) {
			buffer_append_text(out, at);
			return;
		}
		while (out->size && strchr(": ", out->bytes[out->size - 1]))
			out->size--;
		if (*at == '<' && *end == '(')
			drop_return_type(out);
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
	CLEANUP(buffer_fini) struct buffer short_name = { 0 };
	const char *stub = text_ends_with(symbol, "@plt") ? "@plt" : "";
	AUTO_FREE char *bare = xstrndup(symbol, strlen(symbol) - strlen(stub));

	if (!append_demangled(&name, bare, style == NAME_FULL ? DMGL_PARAMS | DMGL_ANSI : 0))
		buffer_append_text(&name, bare);
	if (style == NAME_SHORT)
		shorten(&short_name, buffer_text(&name));
	buffer_append_text(out, buffer_text(style == NAME_SHORT ? &short_name : &name));
	buffer_append_text(out, stub);
}
