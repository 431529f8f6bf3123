#include "report/cli/base_files.h"

#include "base/text.h"

#include <ctype.h>
#include <glob.h>
#include <unistd.h>

/* How far two names agree, short of the number that counts a series. */
static size_t common_stem(const char *a, const char *b)
{
	size_t length = 0;

	while (a[length] && a[length] == b[length])
		length++;
	while (length && isdigit((unsigned char)a[length - 1]))
		length--;
	return length;
}

static bool check_sides(const struct options *options, struct error *error)
{
	const char *const *operands = cli_operands(options->cli);

	if (options->load.bases.count != 1 || !operands[0] || !operands[1])
		return true;

	const char *base = options->load.bases.items[0], *first = operands[0];
	const char *last = vector_last(&options->load.inputs);

	if (text_equal(base, first) || common_stem(base, first) <= common_stem(first, last))
		return true;
	error_set(error, "--diff takes only %s, so %s would count as a new run, like %s", base,
		  first, last);
	return error_remedy(error, "quote the pattern, as in --diff 'before-*.data', or write "
				   "-i before each new run");
}

/* What matches nothing stays, and is then reported as a missing file. */
static void add_matches(struct options *options, const char *pattern)
{
	glob_t matches = { 0 };

	if (access(pattern, F_OK) == 0 || glob(pattern, 0, NULL, &matches) != 0)
		vector_push(&options->load.bases, pattern);
	for (size_t i = 0; i < matches.gl_pathc; i++) {
		vector_push(&options->owned, xstrdup(matches.gl_pathv[i]));
		vector_push(&options->load.bases, vector_last(&options->owned));
	}
	globfree(&matches);
}

bool base_files_expand(struct options *options, struct error *error)
{
	if (!check_sides(options, error))
		return false;

	CLEANUP(vector_fini) text_list patterns = options->load.bases;

	options->load.bases = (text_list){ 0 };
	vector_for_each(pattern, &patterns)
		add_matches(options, *pattern);
	return true;
}
