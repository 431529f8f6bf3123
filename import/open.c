#include "import/open.h"

#include "base/lines.h"
#include "base/memory.h"
#include "import/perf/data.h"
#include "import/text/folded.h"
#include "import/text/script.h"
#include "import/trace/dat/reader.h"
#include "import/trace/text/reader.h"
#include "libsample/chunk.h"
#include "libsample/reader.h"

#include <errno.h>

enum {
	PROBE_SIZE = 512
};

#define KNOWN_KINDS                                                                                \
	"give a file from cgrec, perf record, perf script, trace-cmd or ftrace, or folded stacks"

/* A source together with the input that it borrows. */
struct imported {
	struct source source;
	struct source *inner;
	struct lines *lines;
	struct input *input;
};

static const struct binary_format {
	bool (*recognise)(struct cursor start);
	struct source *(*open)(struct input *input, struct catalog *catalog, struct error *error);
} binary_formats[] = {
	{ chunk_is_file_header, reader_new },
	{ perf_data_recognise, perf_data_open },
	{ trace_dat_recognise, trace_dat_open },
};

/* The strictest first: any line that ends in a number could be a folded stack. */
static const struct text_format {
	bool (*recognise)(struct lines *preview);
	struct source *(*open)(struct lines *lines, struct catalog *catalog);
} text_formats[] = {
	{ trace_text_recognise, trace_text_open },
	{ script_recognise, script_open },
	{ folded_recognise, folded_open },
};

#define MAGIC(bytes) bytes, sizeof(bytes) - 1

/* What people give by mistake. */
static const struct other_kind {
	const char *magic;
	size_t magic_size;
	const char *what;
	const char *remedy;
} other_kinds[] = {
	{ MAGIC("\177ELF"), "an ELF file", "record a program with cgrec, then report cg.data" },
	{ MAGIC("\x28\xb5\x2f\xfd"), "packed with zstd", "use: zstd -dc FILE | cgreport -" },
	{ MAGIC("\3757zXZ"), "packed with xz", "use: xz -dc FILE | cgreport -" },
	{ MAGIC("BZh9"), "packed with bzip2", "use: bzip2 -dc FILE | cgreport -" },
	{ MAGIC("\x1f\x8b\x08"), "gzipped twice", "use: gzip -dc FILE | cgreport -" },
	{ MAGIC("PK\3\4"), "a zip archive", "unpack it, and give the profile inside" },
	{ MAGIC("# callgrind format"), "a callgrind profile", "open it with callgrind_annotate" },
	{ MAGIC("gmon"), "a gprof profile", "run the program under cgrec --count-calls" },
	{ MAGIC("<!DOCTYPE"), "a web page", KNOWN_KINDS },
	{ MAGIC("<!doctype"), "a web page", KNOWN_KINDS },
	{ MAGIC("<?xml"), "XML or SVG", KNOWN_KINDS },
	{ MAGIC("{\""), "JSON", KNOWN_KINDS },
};

static enum pull imported_next(struct source *source, struct event *event, struct error *error)
{
	return source_next(((struct imported *)source)->inner, event, error);
}

static void imported_free(struct source *source)
{
	struct imported *imported = (struct imported *)source;

	source_free(imported->inner);
	lines_free(imported->lines);
	input_free(imported->input);
	free(imported);
}

static bool is_other_kind(struct cursor start, const char *name, struct error *error)
{
	for (size_t i = 0; i < ARRAY_COUNT(other_kinds); i++) {
		const struct other_kind *kind = &other_kinds[i];

		if (cursor_left(&start) >= kind->magic_size &&
		    memcmp(start.at, kind->magic, kind->magic_size) == 0) {
			error_set(error, "%s is %s, not a profile that cgreport reads", name,
				  kind->what);
			error_remedy(error, "%s", kind->remedy);
			return true;
		}
	}
	return false;
}

/* Names the first line that is neither blank nor a comment, since that is where a reader looks. */
static void explain_unknown_text(struct lines *lines, struct error *error)
{
	struct line line;

	while (lines_next(lines, &line)) {
		if (line_is_comment(&line))
			continue;
		if (memchr(line.text, 0, line.length))
			error_set(error,
				  "%s is not a profile or trace of a known kind, nor text in "
				  "UTF-8, or in UTF-16 with a byte-order mark",
				  lines_name(lines));
		else
			error_set(error,
				  "%s is not a profile or trace of a known kind: line %llu is not "
				  "understood",
				  lines_name(lines), (unsigned long long)line.number);
		error_remedy(error, KNOWN_KINDS);
		return;
	}

	const char *warning = lines_next_warning(lines);

	if (warning) {
		error_set(error, "%s", warning);
		return;
	}
	error_set(error, "%s holds only comments and blank lines", lines_name(lines));
	error_remedy(error, "check the command that wrote it");
}

static struct source *open_text(struct lines *lines, struct catalog *catalog, struct error *error)
{
	for (size_t i = 0; i < ARRAY_COUNT(text_formats); i++) {
		CLEANUP(lines_freep) struct lines *preview = lines_preview(lines);

		if (text_formats[i].recognise(preview))
			return text_formats[i].open(lines, catalog);
	}
	explain_unknown_text(lines, error);
	return NULL;
}

static struct source *open_by_content(struct imported *imported, struct catalog *catalog,
				      struct error *error)
{
	struct input *input = imported->input;
	const struct cursor start = input_peek(input, PROBE_SIZE);

	if (!cursor_left(&start) && input_failure(input)) {
		*error = *input_failure(input);
		return NULL;
	}
	if (!cursor_left(&start)) {
		error_set(error, "%s is empty", input_name(input));
		error_remedy(error, "check the command that wrote it, or record again");
		return NULL;
	}
	for (size_t i = 0; i < ARRAY_COUNT(binary_formats); i++)
		if (binary_formats[i].recognise(start))
			return binary_formats[i].open(input, catalog, error);
	if (!trace_text_is_page(start) && is_other_kind(start, input_name(input), error))
		return NULL;
	trace_text_unwrap(input);
	imported->lines = lines_new(input, error);
	return imported->lines ? open_text(imported->lines, catalog, error) : NULL;
}

struct source *import_open_input(struct input *input, struct catalog *catalog, struct error *error)
{
	struct imported *imported = xcalloc(1, sizeof *imported);

	imported->source = (struct source){ imported_next, imported_free };
	imported->input = input;
	imported->inner = open_by_content(imported, catalog, error);
	if (imported->inner)
		return &imported->source;
	imported_free(&imported->source);
	return NULL;
}

/* `perf record --threads` and `--kcore` write a folder. */
static struct input *open_folder(const char *path, struct error *error)
{
	AUTO_FREE char *head = xasprintf("%s/%s", path, PERF_FOLDER_HEAD);
	struct input *input = input_open(head, error);

	if (input && perf_data_recognise(input_peek(input, PROBE_SIZE)))
		return input;
	input_free(input);
	error_set(error, "%s is a folder", path);
	error_remedy(error, "give the profile inside it");
	return NULL;
}

struct source *import_open(const char *path, struct catalog *catalog, struct error *error)
{
	struct input *input = input_open(path, error);

	if (!input && error->system_code == EISDIR)
		input = open_folder(path, error);
	if (input)
		return import_open_input(input, catalog, error);
	if (error->system_code == ENOENT)
		error_remedy(error, "check the name, or record it first with: cgrec -- COMMAND");
	else if (error->system_code == EACCES)
		error_remedy(error, "ask its owner for access, or use sudo");
	return NULL;
}
