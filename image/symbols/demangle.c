#include <config.h>

#include "image/symbols/demangle.h"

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
	D_EXPANSION_LIMIT = 4 * 1024 * 1024,
};

/* D's demangler calls this. libiberty's own would bring in a second xmalloc beside ours. */
void *xrealloc(void *old, size_t size);
void *xrealloc(void *old, size_t size)
{
	return xreallocarray(old, size, 1);
}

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

/* How far back the reference at `at` points, or 0: a Q and base 26, ending in lower case. */
static size_t d_reference_distance(const char *at)
{
	size_t distance = 0;

	if (*at++ != 'Q')
		return 0;
	for (; *at >= 'A' && *at <= 'Z' && distance <= SYMBOL_LENGTH_LIMIT; at++)
		distance = distance * 26 + (size_t)(*at - 'A');
	return *at >= 'a' && *at <= 'z' ? distance * 26 + (size_t)(*at - 'a') : 0;
}

/*
 * D's demangler cannot be stopped, so its work is bounded beforehand. A reference to a type stands
 * for at most the expanded text from there up to itself. One to a name, at a digit, does not nest.
 */
static bool d_expansion_is_bounded(const char *symbol)
{
	const size_t length = strlen(symbol);
	AUTO_FREE size_t *before = xcalloc(length + 1, sizeof *before);

	for (size_t i = 0; i < length; i++) {
		const size_t distance = d_reference_distance(symbol + i);

		before[i + 1] = before[i] + 1;
		if (distance <= i && !isdigit((unsigned char)symbol[i - distance]))
			before[i + 1] += before[i] - before[i - distance];
		if (before[i + 1] > D_EXPANSION_LIMIT)
			return false;
	}
	return true;
}

/* gdc's clones have suffixes as C++'s do, and are shown alike. */
static bool append_d(struct buffer *out, const char *symbol, int options)
{
	const size_t length = strcspn(symbol, ".");
	AUTO_FREE char *bare = xstrndup(symbol, length);
	AUTO_FREE char *name = d_expansion_is_bounded(bare) ? dlang_demangle(bare, options) : NULL;

	if (!name || strlen(name) > DEMANGLED_LENGTH_LIMIT - SYMBOL_LENGTH_LIMIT)
		return false;
	buffer_append_text(out, name);
	if (symbol[length] && (options & DMGL_PARAMS))
		buffer_printf(out, " [clone %s]", symbol + length);
	return true;
}

/* The printable character that OCaml wrote as $ and two hexadecimal digits, or 0. */
static char ocaml_escape(const char *at)
{
	if (at[0] != '$' || !isxdigit((unsigned char)at[1]) || !isxdigit((unsigned char)at[2]))
		return 0;

	const long code = strtol((const char[]){ at[1], at[2], '\0' }, NULL, 16);

	return (char)(code > ' ' && code <= '~' ? code : 0);
}

/*
 * Modules are joined by "__", and so was the function's name until OCaml 5.1 took a dot for that.
 * The final number stays, as in perf: nothing else tells anonymous functions apart.
 */
static bool append_ocaml(struct buffer *out, const char *name)
{
	const char *dot = strchr(name, '.');

	if (*name < 'A' || *name > 'Z' || (!dot && !strstr(name, "__")))
		return false;
	for (const char *at = name; *at;) {
		const char escaped = ocaml_escape(at);

		if (escaped) {
			buffer_append(out, &escaped, 1);
			at += strlen("$00");
		} else if (text_starts_with(at, "__") && (!dot || at < dot)) {
			buffer_append_text(out, ".");
			at += strlen("__");
		} else {
			buffer_append(out, at++, 1);
		}
	}
	return true;
}

static bool append_demangled(struct buffer *out, const char *symbol, int options)
{
	if (strlen(symbol) > SYMBOL_LENGTH_LIMIT)
		return false;
	if (text_starts_with(symbol, "_D"))
		return append_d(out, symbol, options);
	if (text_starts_with(symbol, "caml"))
		return append_ocaml(out, symbol + strlen("caml"));
	if (!text_starts_with(symbol, "_Z") && !text_starts_with(symbol, "_R"))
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
	if (at > name && !is_operator && text_starts_with(at, "!("))
		return text_is_name_part(at[-1]); /* a D template's */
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
		const char *end = skip_group(name, at + (*at == '!'));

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
