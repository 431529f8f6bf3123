#include "report/cli/option_values.h"

#include "base/lines.h"
#include "base/number.h"
#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>
#include <unistd.h>

#define LIST_FILE_PREFIX "file://"

static char *own_copy(struct options *options, const char *text)
{
	vector_push(&options->owned, xstrdup(text));
	return vector_last(&options->owned);
}

static bool read_names(struct options *options, const char *path, text_list *names,
		       struct error *error)
{
	CLEANUP(input_freep) struct input *input = input_open(path, error);
	CLEANUP(lines_freep) struct lines *lines = input ? lines_new(input, error) : NULL;
	const char *warning;
	struct line line;

	if (!lines)
		return false;
	while (lines_next(lines, &line))
		if (!line_is_comment(&line)) {
			vector_push(&options->owned, xstrndup(line.text, line.length));
			vector_push(names, vector_last(&options->owned));
		}
	warning = lines_next_warning(lines);
	return !warning || error_set(error, "%s", warning);
}

/* As in "operator<" and "operator<<", where the last character opens no list. */
static bool ends_operator(const char *name, const char *at)
{
	static const char word[] = "operator";
	const size_t length = sizeof word - 1;

	at -= at > name && at[-1] == '<';
	return (size_t)(at - name) >= length && memcmp(at - length, word, length) == 0;
}

/* A comma among a C++ function's parameters is part of its name. */
static char *take_name(char **rest)
{
	char *name = *rest, *at = name;

	for (int depth = 0; *at && (*at != ',' || depth); at++)
		if (*at == '(' || (*at == '<' && strchr(at, '>') && !ends_operator(name, at)))
			depth++;
		else if (depth && (*at == ')' || *at == '>'))
			depth--;
	*rest = *at ? at + 1 : at;
	*at = '\0';
	return name;
}

bool option_parse_names(struct options *options, const char *text, text_list *names,
			struct error *error)
{
	const size_t count_before = names->count;

	for (char *rest = own_copy(options, text); *rest;) {
		const char *name = take_name(&rest);

		if (text_starts_with(name, LIST_FILE_PREFIX)) {
			if (!read_names(options, name + strlen(LIST_FILE_PREFIX), names, error))
				return false;
		} else if (*name) {
			vector_push(names, name);
		}
	}
	return names->count > count_before || error_set(error, "no name was given");
}

bool option_parse_numbers(struct options *options, const char *text, range_list *ranges,
			  struct error *error)
{
	char *rest = own_copy(options, text), *last;

	while ((last = strsep(&rest, ","))) {
		const char *first = *last == '-' ? last : strsep(&last, "-");
		struct number_range range;

		if (!number_parse(first, 0, UINT32_MAX, &range.first, error) ||
		    !number_parse(last ? last : first, range.first, UINT32_MAX, &range.last, error))
			return false;
		vector_push(ranges, range);
	}
	return true;
}

bool option_parse_percent(const char *text, double most, double *percent, struct error *error)
{
	AUTO_FREE char *number = xstrndup(text, strlen(text) - text_ends_with(text, "%"));

	return number_parse_real(number, 0, most, percent, error);
}

const char *option_spell_sort_key(const char *word)
{
	static const char *const aliases[][2] = {
		{ "sym", "symbol" },   { "function", "symbol" }, { "addr", "address" },
		{ "command", "comm" }, { "thread", "tid" },
	};

	for (size_t i = 0; i < ARRAY_COUNT(aliases); i++)
		if (text_equal(word, aliases[i][0]))
			return aliases[i][1];
	return word;
}

static void add_sort_key(struct options *options, enum sort_key key)
{
	if (!row_options_sort_by(&options->rows, key))
		vector_push(&options->rows.sort_keys, key);
}

bool option_parse_sort(struct options *options, const char *text, struct error *error)
{
	char *rest = own_copy(options, text + (*text == '+'));
	const char *word;
	size_t key;

	if (*text == '+') {
		add_sort_key(options, SORT_COMM);
		add_sort_key(options, SORT_DSO);
		add_sort_key(options, SORT_SYMBOL);
	}
	while ((word = strsep(&rest, ","))) {
		/* perf lists it as a key, and rows are always in that order. */
		if (text_equal(word, "overhead"))
			continue;
		if (!cli_choose(option_spell_sort_key(word + strspn(word, " ")), sort_key_names,
				SORT_KEY_COUNT, &key, error))
			return false;
		add_sort_key(options, (enum sort_key)key);
	}
	return true;
}

enum tree_word {
	WORD_FIRST_VALUE = TREE_NONE + 1,
	WORD_CALLER = WORD_FIRST_VALUE + TREE_COUNT + 1,
	WORD_CALLEE,
	WORD_FUNCTION,
	WORD_ADDRESS,
	WORD_SRCLINE,
	WORD_COUNT,
};

static const char *const tree_words[WORD_COUNT] = {
	[TREE_GRAPH] = "graph",
	[TREE_FRACTAL] = "fractal",
	[TREE_FLAT] = "flat",
	[TREE_FOLDED] = "folded",
	[TREE_NONE] = "none",
	[WORD_FIRST_VALUE + TREE_PERCENT] = "percent",
	[WORD_FIRST_VALUE + TREE_PERIOD] = "period",
	[WORD_FIRST_VALUE + TREE_COUNT] = "count",
	[WORD_CALLER] = "caller",
	[WORD_CALLEE] = "callee",
	[WORD_FUNCTION] = "function",
	[WORD_ADDRESS] = "address",
	[WORD_SRCLINE] = "srcline",
};

static bool parse_tree_word(struct tree_options *tree, const char *text, struct error *error)
{
	size_t word;

	if (!cli_choose(text, tree_words, WORD_COUNT, &word, error))
		return false;
	if (word < WORD_FIRST_VALUE)
		tree->type = (enum tree_type)word;
	else if (word < WORD_CALLER)
		tree->value = (enum tree_value)(word - WORD_FIRST_VALUE);
	else if (word < WORD_FUNCTION)
		tree->callers_first = word == WORD_CALLER ? CHOICE_YES : CHOICE_NO;
	else
		tree->by_line = word != WORD_FUNCTION;
	return true;
}

/* As in perf, words come in any order; the first number is the threshold, the second a limit. */
bool option_parse_tree(struct options *options, const char *text, struct error *error)
{
	struct tree_options *tree = &options->overhead.tree;
	char *rest = own_copy(options, text);
	const char *word;
	uint64_t limit;

	while ((word = strsep(&rest, ","))) {
		if (!isdigit((unsigned char)*word) && *word != '.') {
			if (*word && !parse_tree_word(tree, word, error))
				return false;
		} else if (!tree->least_given) {
			if (!option_parse_percent(word, 100, &tree->least_percent, error))
				return false;
			tree->least_given = true;
		} else {
			if (!number_parse(word, 0, UINT32_MAX, &limit, error))
				return false;
			tree->chain_limit = (uint32_t)limit;
		}
	}
	return true;
}

bool option_is_tree_value(const char *text)
{
	for (size_t i = 0; i < WORD_COUNT; i++)
		if (text_equal(text, tree_words[i]))
			return true;
	return access(text, F_OK) != 0 && !strchr(text, '/') && !text_ends_with(text, ".data");
}

static bool parse_share(const char *text, uint64_t *share, struct error *error)
{
	double percent;

	if (!option_parse_percent(text, 100, &percent, error))
		return false;
	*share = (uint64_t)llround(percent / 100 * TIME_SHARE_WHOLE);
	return true;
}

static bool add_time_range(range_list *ranges, struct number_range range, struct error *error)
{
	vector_push(ranges, range);
	return range.first <= range.last || error_set(error, "the range ends before it starts");
}

/* 10%-20%, 10%/2 for the second tenth, or 10% for the first. */
static bool parse_share_range(char *text, range_list *ranges, struct error *error)
{
	const bool is_span = strchr(text, '-');
	const char *first = strsep(&text, "-/");
	struct number_range range;
	uint64_t slice = 1;

	if (!parse_share(first, &range.first, error))
		return false;
	if (is_span)
		return parse_share(text, &range.last, error) &&
		       add_time_range(ranges, range, error);
	if (text && !number_parse(text, 1, TIME_SHARE_WHOLE / MAX(range.first, 1), &slice, error))
		return false;
	return add_time_range(
		ranges, (struct number_range){ range.first * (slice - 1), range.first * slice },
		error);
}

static bool parse_moment(const char *text, uint64_t *time, struct error *error)
{
	return !text || !*text || number_parse_duration(text + (*text == '+'), time, error);
}

/* START,STOP, where either may be missing. */
static bool parse_clock_range(struct filter_options *filter, char *text, struct error *error)
{
	range_list *ranges = strchr(text, '+') ? &filter->time_offsets : &filter->times;
	struct number_range range = { 0, UINT64_MAX };
	const char *first = strsep(&text, ",");

	return parse_moment(first, &range.first, error) && parse_moment(text, &range.last, error) &&
	       add_time_range(ranges, range, error);
}

bool option_parse_time(struct options *options, const char *text, struct error *error)
{
	const bool in_shares = strchr(text, '%');
	char *rest = own_copy(options, text), *word;

	while ((word = strsep(&rest, in_shares ? ", " : " ")))
		if (*word &&
		    !(in_shares ? parse_share_range(word, &options->filter.time_shares, error)
				: parse_clock_range(&options->filter, word, error)))
			return error_remedy(error, "give START,STOP in seconds, +START,+STOP after "
						   "the first sample, 10%%-20%% or 10%%/2");
	return true;
}

bool option_format_of_path(const char *path, enum format *format)
{
	static const struct {
		const char *ending;
		enum format format;
	} endings[] = {
		{ ".firefox.json", FORMAT_FIREFOX },
		{ ".gecko.json", FORMAT_FIREFOX },
		{ ".chrome.json", FORMAT_CHROME },
		{ ".trace.json", FORMAT_CHROME },
		{ ".txt", FORMAT_TEXT },
		{ ".collapsed", FORMAT_FOLDED },
		{ ".pb.gz", FORMAT_PPROF },
		{ ".pprof.gz", FORMAT_PPROF },
		{ ".pb", FORMAT_PPROF },
		{ ".htm", FORMAT_HTML },
	};
	const char *name = text_base_name(path), *dot = strrchr(name, '.');
	const size_t length = strlen(name);

	for (size_t i = 0; i < ARRAY_COUNT(endings); i++) {
		const size_t size = strlen(endings[i].ending);

		if (length >= size && strcasecmp(name + length - size, endings[i].ending) == 0) {
			*format = endings[i].format;
			return true;
		}
	}
	for (enum format named = 0; dot && named < FORMAT_COUNT; named++)
		if (strcasecmp(dot + 1, format_names[named]) == 0) {
			*format = named;
			return true;
		}
	if (!text_starts_with(name, "callgrind.out"))
		return false;
	*format = FORMAT_CALLGRIND;
	return true;
}

bool option_path_misleads(const char *path)
{
	static const char *const extensions[] = { ".png", ".jpg", ".jpeg", ".gif", ".pdf",
						  ".dot", ".xml", ".gz",   ".zst", ".zip" };
	const char *dot = strrchr(text_base_name(path), '.');
	enum format format;

	for (size_t i = 0; dot && i < ARRAY_COUNT(extensions); i++)
		if (strcasecmp(dot, extensions[i]) == 0)
			return !option_format_of_path(path, &format);
	return false;
}
