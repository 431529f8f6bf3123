#include "report/cli/options.h"

#include "base/number.h"
#include "base/text.h"
#include "image/files/dwarf_cache.h"
#include "report/cli/fields.h"
#include "report/cli/live_view.h"
#include "report/cli/option_values.h"
#include "report/cli/usage.h"
#include "report/export/script.h"
#include "report/profile/filter.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_INPUT "cg.data"
#define PERF_INPUT "perf.data"
#define DEFAULT_TREE_PERCENT 0.5
#define DEFAULT_TIME_QUANTUM_NS (100 * NS_PER_MS)

const char *const view_names[VIEW_COUNT] = {
	[VIEW_TABLE] = "the table",	[VIEW_BUTTERFLY] = "--butterfly",
	[VIEW_ANNOTATE] = "--annotate", [VIEW_DIFF] = "--diff",
	[VIEW_COVERAGE] = "--coverage", [VIEW_SUMMARY] = "--summary",
	[VIEW_ANALYSIS] = "--analysis", [VIEW_PACK] = "--pack",
	[VIEW_CACHE] = "--cache",	[VIEW_HIERARCHY] = "--hierarchy",
	[VIEW_GROUP] = "--group",	[VIEW_LONGEST] = "--longest",
};

/* What matters only until all options are read. */
struct parser {
	struct options *options;
	bool format_given;
	bool short_names;
	bool no_demangle;
	text_list fields; /* what they name depends on the format */
	size_t color;	  /* enum choice */
};

static void parser_fini(struct parser *parser)
{
	vector_fini(&parser->fields);
}

void options_fini(struct options *options)
{
	struct filter_options *filter = &options->filter;
	void *vectors[] = { &options->load.inputs, &options->load.bases,  &options->rows.sort_keys,
			    &filter->comms,	   &filter->dsos,	  &filter->symbols,
			    &filter->pids,	   &filter->tids,	  &filter->cpus,
			    &filter->times,	   &filter->time_offsets, &filter->time_shares };

	for (size_t i = 0; i < ARRAY_COUNT(vectors); i++)
		vector_fini(vectors[i]);
	vector_for_each(text, &options->owned)
		free(*text);
	vector_fini(&options->owned);
	vector_fini(&options->overhead.fields);
	search_fini(&options->search);
	cli_free(options->cli);
}

static bool choose_view(struct options *options, enum view view, struct error *error)
{
	if (options->view != VIEW_TABLE && options->view != view) {
		error_set(error, "cannot be used with %s", view_names[options->view]);
		return error_remedy(error, "choose one view");
	}
	options->view = view;
	return true;
}

static bool check_pattern(const char *pattern, struct error *error)
{
	regex_t regex;

	if (!filter_compile(&regex, pattern, error))
		return false;
	regfree(&regex);
	return true;
}

/* Given again, a pattern matches either. */
static bool add_pattern(struct options *options, const char **pattern, const char *text,
			struct error *error)
{
	if (*pattern)
		vector_push(&options->owned, xasprintf("%s|%s", *pattern, text));
	*pattern = *pattern ? vector_last(&options->owned) : text;
	return check_pattern(text, error);
}

/* A mistyped path would otherwise only show as missing names. */
static bool check_path(const char *path, bool folder, struct error *error)
{
	struct stat status;

	if (stat(path, &status) != 0)
		return error_set_system(error, errno, "%s", path);
	if (folder != S_ISDIR(status.st_mode))
		return error_set(error, folder ? "%s is not a folder" : "%s is a folder", path);
	return true;
}

static bool add_folder(path_list *folders, const char *path, struct error *error)
{
	vector_push(folders, path);
	return check_path(path, true, error);
}

/* Sets `*second` if the value is the second of two words. */
static bool choose_of_two(const char *value, const char *first_word, const char *second_word,
			  bool *second, struct error *error)
{
	const char *const words[] = { first_word, second_word };
	size_t index;

	if (!cli_choose(value, words, ARRAY_COUNT(words), &index, error))
		return false;
	*second = index;
	return true;
}

static bool take_view(struct options *options, int id, const char *value, struct error *error)
{
	static const char *const actions[] = {
		[CACHE_LIST] = "list", [CACHE_PRUNE] = "prune", [CACHE_CLEAR] = "clear"
	};
	size_t action;

	switch (id) {
	case OPTION_BUTTERFLY:
		return choose_view(options, VIEW_BUTTERFLY, error) &&
		       (!value || add_pattern(options, &options->butterfly.pattern, value, error));
	case OPTION_ANNOTATE:
		options->annotate.function = value;
		return choose_view(options, VIEW_ANNOTATE, error);
	case OPTION_DIFF:
		vector_push(&options->load.bases, value);
		return choose_view(options, VIEW_DIFF, error);
	case OPTION_SUM:
		return options->load.sum_files = true;
	case OPTION_FAIL_ABOVE:
		options->diff.gated = true;
		return option_parse_percent(value, UINT32_MAX, &options->diff.fail_above, error);
	case OPTION_COVERAGE:
		return choose_view(options, VIEW_COVERAGE, error);
	case OPTION_SUMMARY:
		return choose_view(options, VIEW_SUMMARY, error);
	case OPTION_GROUP:
		return choose_view(options, VIEW_GROUP, error);
	case OPTION_HIERARCHY:
		return choose_view(options, VIEW_HIERARCHY, error);
	case OPTION_ANALYSIS:
		options->trace.analysis = value;
		return choose_view(options, VIEW_ANALYSIS, error);
	case OPTION_LONGEST:
		return number_parse(value ?: "10", 1, UINT32_MAX, &options->trace.longest, error) &&
		       choose_view(options, VIEW_LONGEST, error);
	case OPTION_TABLE:
		options->trace.table = value;
		return true;
	case OPTION_ARCH:
		options->trace.arch = value;
		return true;
	case OPTION_PACK:
		return choose_view(options, VIEW_PACK, error);
	default:
		if (!cli_choose(value, actions, ARRAY_COUNT(actions), &action, error))
			return false;
		options->cache_action = (enum cache_action)action;
		return choose_view(options, VIEW_CACHE, error);
	}
}

static bool take_table(struct options *options, int id, const char *value, struct error *error)
{
	switch (id) {
	case OPTION_SORT:
		return option_parse_sort(options, value, error);
	case OPTION_CHILDREN:
	case OPTION_NO_CHILDREN:
		options->rows.children = id == OPTION_CHILDREN ? CHOICE_YES : CHOICE_NO;
		return true;
	case OPTION_CALL_GRAPH:
		options->overhead.tree.given = true;
		if (value && option_is_tree_value(value))
			return option_parse_tree(options, value, error);
		if (value)
			vector_push(&options->load.inputs, value);
		return true;
	case OPTION_INVERTED:
		options->overhead.tree.callers_first = CHOICE_YES;
		return true;
	case OPTION_SHOW_SAMPLES:
		return options->overhead.show_samples = true;
	case OPTION_SHOW_PERIOD:
		return options->overhead.show_period = true;
	case OPTION_PERCENT_LIMIT:
		options->rows.limit_given = true;
		return option_parse_percent(value, 100, &options->rows.percent_limit, error);
	case OPTION_LATENCY:
		return options->load.latency = true;
	case OPTION_TIME_QUANTUM:
		return number_parse_duration(value, &options->load.time_quantum, error) &&
		       (options->load.time_quantum >= NS_PER_US ||
			error_set(error, "a slice is at least 1us long"));
	case OPTION_PERCENTAGE:
		return choose_of_two(value, "absolute", "relative", &options->filter.relative,
				     error);
	default:
		options->output.separator = text_equal(value, "\\t") ? "\t" : value;
		return *value || error_set(error, "the separator is empty");
	}
}

static bool take_filter(struct options *options, int id, const char *value, struct error *error)
{
	struct filter_options *filter = &options->filter;

	switch (id) {
	case OPTION_COMMS:
		return option_parse_names(options, value, &filter->comms, error);
	case OPTION_DSOS:
		return option_parse_names(options, value, &filter->dsos, error);
	case OPTION_SYMBOLS:
		return option_parse_names(options, value, &filter->symbols, error);
	case OPTION_PID:
		return option_parse_numbers(options, value, &filter->pids, error);
	case OPTION_TID:
		return option_parse_numbers(options, value, &filter->tids, error);
	case OPTION_CPU:
		return option_parse_numbers(options, value, &filter->cpus, error);
	case OPTION_TIME:
		return option_parse_time(options, value, error);
	case OPTION_MIN_DURATION:
		return number_parse_duration(value, &filter->min_duration, error) &&
		       (filter->min_duration || error_set(error, "the time must be above zero"));
	case OPTION_EVENT:
		filter->event = value;
		return true;
	case OPTION_FOCUS:
		return add_pattern(options, &filter->focus, value, error);
	case OPTION_IGNORE:
		return add_pattern(options, &filter->ignore, value, error);
	default:
		return filter->keep_idle = true;
	}
}

static bool take_naming(struct parser *parser, int id, const char *value, struct error *error)
{
	struct options *options = parser->options;
	struct search *search = &options->search;

	switch (id) {
	case OPTION_SYMFS:
		return check_path(search->symfs = value, true, error);
	case OPTION_DEBUG_DIR:
		return add_folder(&search->debug_dirs, value, error);
	case OPTION_VMLINUX:
		return check_path(search->vmlinux = value, false, error);
	case OPTION_KALLSYMS:
		return check_path(search->kallsyms = value, false, error);
	case OPTION_MODULE_PATH:
		return add_folder(&search->module_paths, value, error);
	case OPTION_SOURCE_DIR:
		return add_folder(&search->source_dirs, value, error);
	case OPTION_NO_DEBUGINFOD:
		return options->load.naming.no_debuginfod = true;
	case OPTION_SHORT_NAMES:
		return parser->short_names = true;
	case OPTION_INLINE:
	case OPTION_NO_INLINE:
		options->load.naming.no_inline = id == OPTION_NO_INLINE;
		return true;
	case OPTION_RUNTIME_FRAMES:
		return options->load.naming.runtime_frames = true;
	case OPTION_DEMANGLE:
	case OPTION_NO_DEMANGLE:
		parser->no_demangle = id == OPTION_NO_DEMANGLE;
		return true;
	case OPTION_MAX_STACK:
		return number_parse(value, 1, UINT32_MAX, &options->load.max_stack, error);
	case OPTION_HIDE_CALL_GRAPH:
		options->load.max_stack = 1;
		return options->script_hides_callers = true;
	case OPTION_DISASSEMBLER_STYLE:
		return choose_of_two(value, "att", "intel", &options->intel_syntax, error);
	case OPTION_STITCH:
	case OPTION_NO_STITCH:
		options->load.stitch = id == OPTION_STITCH;
		return true;
	default:
		return choose_of_two(value, "builtin", "libunwind", &options->load.use_libunwind,
				     error);
	}
}

static bool take_general(struct parser *parser, int id, const char *value, struct error *error)
{
	static const char *const colors[] = {
		[CHOICE_DEFAULT] = "auto", [CHOICE_NO] = "never", [CHOICE_YES] = "always"
	};
	struct options *options = parser->options;
	size_t format;

	switch (id) {
	case OPTION_INPUT:
		vector_push(&options->load.inputs, value);
		return true;
	case OPTION_OUTPUT:
		options->output_path = value;
		return *value || error_set(error, "the file's name is empty");
	case OPTION_FORMAT:
		if (!cli_choose(value, format_names, FORMAT_COUNT, &format, error))
			return false;
		options->output.format = (enum format)format;
		return parser->format_given = true;
	case OPTION_WITH_ARGUMENTS:
		return options->load.keep_arguments = true;
	case OPTION_STDIO:
	case OPTION_TUI:
		options->browser = id == OPTION_TUI ? CHOICE_YES : CHOICE_NO;
		return true;
	case OPTION_COLOR:
		return cli_choose(value ? value : "always", colors, ARRAY_COUNT(colors),
				  &parser->color, error);
	case OPTION_NO_PAGER:
		return options->no_pager = true;
	case OPTION_QUIET:
		return options->output.quiet = true;
	default:
		return true;
	}
}

static bool take_option(struct parser *parser, int id, const char *value, struct error *error)
{
	if (id == OPTION_FIELDS) {
		vector_push(&parser->fields, value);
		return true;
	}
	if (id >= OPTION_FIRST_NAMING)
		return take_naming(parser, id, value, error);
	if (id >= OPTION_FIRST_FILTER)
		return take_filter(parser->options, id, value, error);
	if (id >= OPTION_FIRST_TABLE)
		return take_table(parser->options, id, value, error);
	if (id >= OPTION_FIRST_VIEW)
		return take_view(parser->options, id, value, error);
	if (id >= OPTION_FIRST_LIVE)
		return live_view_take_option(parser->options, id, value, error);
	return take_general(parser, id, value, error);
}

static bool check_combination(const struct parser *parser, struct error *error)
{
	const struct options *options = parser->options;

	if (options->diff.gated && options->view != VIEW_DIFF) {
		error_set(error, "--fail-above has nothing to compare with");
		return error_remedy(error, "add --diff BASE");
	}
	if (options->filter.min_duration && options->trace.analysis &&
	    !text_equal(options->trace.analysis, "threads")) {
		error_set(error, "--min-duration picks waits, and --analysis %s shows none",
			  options->trace.analysis);
		return error_remedy(error, "use it with --longest or --analysis threads");
	}
	if (options->load.latency &&
	    (options->filter.min_duration || options->view == VIEW_LONGEST)) {
		error_set(error, "--latency weighs running time, and %s shows waits",
			  options->filter.min_duration ? "--min-duration" : "--longest");
		return error_remedy(error, "leave out one of them");
	}
	if (options->view == VIEW_PACK && (!options->output_path || parser->format_given)) {
		error_set(error, "--pack writes a recording");
		return error_remedy(error, "give it -o FILE and no --format");
	}
	if (options->output_path && !parser->format_given && options->view != VIEW_PACK &&
	    option_path_misleads(options->output_path)) {
		error_set(error, "-o: cgreport writes no format that %s would name",
			  options->output_path);
		return error_remedy(error,
				    "end it in .svg, .html, .txt or .pb.gz, or give --format");
	}
	if (options->browser == CHOICE_YES &&
	    (options->view != VIEW_TABLE || options->output_path ||
	     options->output.format != FORMAT_TEXT)) {
		error_set(error, "--tui shows no other view, and writes no file or format");
		return error_remedy(error, "leave it out");
	}
	return true;
}

static bool terminal_wants_color(void)
{
	const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");

	return isatty(STDOUT_FILENO) && !(no_color && *no_color) && terminal &&
	       !text_equal(terminal, "dumb");
}

static const char *default_input(void)
{
	return access(DEFAULT_INPUT, F_OK) != 0 && access(PERF_INPUT, F_OK) == 0 ? PERF_INPUT
										 : DEFAULT_INPUT;
}

static void fill_defaults(const struct parser *parser)
{
	struct options *options = parser->options;
	const bool to_file = options->output_path && !text_equal(options->output_path, "-");

	options->search.cached_extract = dwarf_cache_extract;
	for (const char *const *word = cli_operands(options->cli); *word; word++)
		vector_push(&options->load.inputs, *word);
	if (!options->load.inputs.count)
		vector_push(&options->load.inputs, default_input());
	if (options->output_path && !parser->format_given && options->view != VIEW_PACK)
		option_format_of_path(options->output_path, &options->output.format);
	if (!options->overhead.tree.least_given)
		options->overhead.tree.least_percent = options->rows.limit_given
							       ? options->rows.percent_limit
							       : DEFAULT_TREE_PERCENT;
	options->output.color =
		parser->color ? parser->color == CHOICE_YES : !to_file && terminal_wants_color();
	/* Asking for a format or a file is asking for no browser. */
	if (!options->browser && (parser->format_given || options->output_path ||
				  options->output.separator || parser->fields.count))
		options->browser = CHOICE_NO;
	if (!to_file)
		options->output_path = NULL;
}

/* What each part needs to know of the options that are not its own. */
static void derive_settings(const struct parser *parser)
{
	struct options *options = parser->options;
	struct load_options *load = &options->load;
	const enum format format = options->output.format;

	load->naming.style = parser->short_names ? NAME_SHORT : NAME_FULL;
	if (parser->no_demangle)
		load->naming.style = NAME_RAW;
	load->naming.quiet = options->output.quiet;
	load->required_details =
		rows_details(&options->rows) | (options->overhead.tree.by_line ? DETAIL_LINES : 0);
	if (options->script_fields & 1u << SCRIPT_SRCLINE)
		load->required_details |= DETAIL_LINES;
	/* Arguments can hold secrets, so they stay out of the formats that are made to be sent. */
	load->keep_arguments |=
		options->view != VIEW_PACK &&
		(format == FORMAT_TEXT || format == FORMAT_CSV || format == FORMAT_JSON);
	load->single_waits = options->view == VIEW_LONGEST || options->filter.min_duration;
	if (!row_options_sort_by(&options->rows, SORT_TIME))
		load->time_quantum = 0;
	else if (!load->time_quantum)
		load->time_quantum = DEFAULT_TIME_QUANTUM_NS;
	if (options->view == VIEW_BUTTERFLY && !options->butterfly.pattern)
		load->bare_option = view_names[VIEW_BUTTERFLY];
	if (options->view == VIEW_LONGEST)
		load->bare_option = view_names[VIEW_LONGEST];
	options->web.first_input = load->inputs.items[0];
	options->web.first_base = load->bases.count ? load->bases.items[0] : NULL;
}

static void options_init(struct options *options, struct cli *cli)
{
	const struct output_options *output = &options->output;
	const struct filter_options *filter = &options->filter;
	const struct row_options *rows = &options->rows;

	*options = (struct options){
		.load = { .filter = filter, .trace = &options->trace },
		.overhead = { .output = output, .rows = rows, .filter = filter },
		.butterfly = { .output = output, .rows = rows },
		.annotate = { .output = output, .rows = rows },
		.diff = { .output = output, .rows = rows, .filter = filter },
		.trace = { .output = output, .filter = filter },
		.web = { .filter = filter, .trace = &options->trace },
		.cli = cli,
	};
}

enum cli_result options_parse(struct options *options, int argc, char *const *argv,
			      struct error *error)
{
	CLEANUP(parser_fini) struct parser parser = { .options = options };
	const struct cli_option *option;
	enum cli_result result;
	const char *value;

	options_init(options, cli_new(&report_usage, argc, argv));
	while ((result = cli_next(options->cli, &option, &value, error)) == CLI_OPTION)
		if (!take_option(&parser, option->id, value, error)) {
			cli_blame(option, error);
			return CLI_FAILED;
		}
	if (result != CLI_DONE)
		return result;
	if (!check_combination(&parser, error))
		return CLI_FAILED;
	fill_defaults(&parser);
	if (!fields_parse(options, &parser.fields, error))
		return CLI_FAILED;
	derive_settings(&parser);
	return live_view_check_options(options, error) ? CLI_DONE : CLI_FAILED;
}
