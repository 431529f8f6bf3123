#include "record/perf/pmu_events.h"

#include "base/cli.h"
#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "record/perf/pmu.h"

#include <ctype.h>
#include <errno.h>

enum {
	LINE_SIZE = 1024,
	CONFIG_BITS = 64,
};

struct term_parser {
	const char *folder; /* the PMU's, or NULL */
	struct catalog *catalog;
	struct perf_request *request;
	name_list unset; /* terms whose value a named event leaves to the user */
	name_list given;
	struct error *error;
};

static void term_parser_fini(struct term_parser *parser)
{
	name_list_fini(&parser->unset);
	name_list_fini(&parser->given);
}

static bool read_entry(const struct term_parser *parser, const char *part, const char *name,
		       const char *suffix, char *line)
{
	AUTO_FREE char *path = xasprintf("%s/%s/%s%s", parser->folder ?: "", part, name, suffix);

	return parser->folder && file_read_line(path, line, LINE_SIZE);
}

static bool parse_value(const char *text, uint64_t *value, struct error *error)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end,
			  text[0] == '0' && tolower((unsigned char)text[1]) == 'x' ? 16 : 10);
	return (isdigit((unsigned char)*text) && !*end && !errno) ||
	       error_set(error, "'%s' is not a number of 64 bits", text);
}

static __u64 *find_config(struct perf_event_attr *attr, const char *name)
{
	if (text_equal(name, "config"))
		return &attr->config;
	if (text_equal(name, "config1"))
		return &attr->config1;
	return text_equal(name, "config2") ? &attr->config2 : NULL;
}

/* `format` is as "config:0-7,32-35", and the value's bits fill those from the lowest up. */
static bool deposit(const struct term_parser *parser, char *format, uint64_t value)
{
	CLEANUP(vector_fini) id_list bits = { 0 };
	const char *field = strsep(&format, ":");
	__u64 *config = find_config(&parser->request->attr, field);

	if (!config || !format || !id_list_parse_cpus(format, &bits, parser->error))
		return error_set(parser->error, "it is kept in %s, which cgrec cannot set", field);
	for (uint32_t bit = 0; bit < CONFIG_BITS; bit++)
		if (id_list_has(&bits, bit)) {
			*config = (*config & ~(UINT64_C(1) << bit)) | (value & 1) << bit;
			value >>= 1;
		}
	return !value || error_set(parser->error, "the value does not fit in %zu bits", bits.count);
}

static bool explain_unknown_term(const struct term_parser *parser, const char *name)
{
	CLEANUP(name_list_fini) name_list names = { 0 };
	AUTO_FREE char *folder = xasprintf("%s/format", parser->folder ?: "");
	CLEANUP(buffer_fini) struct buffer text = { 0 };

	if (parser->folder)
		folder_list(folder, "*", &names);
	vector_for_each(known, &names)
		buffer_printf(&text, "%s, ", *known);
	error_set(parser->error, "unknown term '%s'", name);
	return error_remedy(parser->error,
			    "the terms are %sconfig, config1, config2, name, period and freq; "
			    "cgrec --list-events has the named events",
			    buffer_text(&text));
}

static bool set_term(struct term_parser *parser, const char *name, const char *text)
{
	struct perf_event_attr *attr = &parser->request->attr;
	__u64 *config = find_config(attr, name);
	const bool is_rate = text_equal(name, "period") || text_equal(name, "freq");
	char format[LINE_SIZE];
	uint64_t value;

	if (text_equal(name, "name")) {
		parser->request->counter.name = catalog_intern_text(parser->catalog, text);
		return *text || error_set(parser->error, "the name is empty");
	}
	if (!config && !is_rate && !read_entry(parser, "format", name, "", format))
		return explain_unknown_term(parser, name);
	if (!parse_value(text, &value, parser->error))
		return error_context(parser->error, "%s", name);
	if (is_rate) {
		attr->freq = text_equal(name, "freq");
		attr->sample_period = value;
		return parser->request->has_own_rate =
			       value || error_set(parser->error, "%s must be above zero", name);
	}
	if (config)
		*config = value;
	return config || deposit(parser, format, value) || error_context(parser->error, "%s", name);
}

static bool apply_named_event(struct term_parser *parser, const char *name, char *terms)
{
	struct perf_request *request = parser->request;
	char line[LINE_SIZE];

	for (char *value; (value = strsep(&terms, ","));) {
		const char *term = strsep(&value, "=");

		if (value && text_equal(value, "?"))
			vector_push(&parser->unset, xstrdup(term));
		else if (!set_term(parser, term, value ?: "1"))
			return false;
	}
	if (read_entry(parser, "events", name, ".unit", line))
		request->unit = catalog_intern_text(parser->catalog, line);
	if (read_entry(parser, "events", name, ".scale", line))
		request->scale = strtod(line, NULL);
	return true;
}

static bool apply_term(struct term_parser *parser, char *value)
{
	const char *name = strsep(&value, "=");
	char line[LINE_SIZE];

	vector_push(&parser->given, xstrdup(name));
	if (!value && !strchr(name, '.') && read_entry(parser, "events", name, "", line))
		return apply_named_event(parser, name, line);
	return set_term(parser, name, value ?: "1");
}

static bool check_all_given(const struct term_parser *parser)
{
	vector_for_each(wanted, &parser->unset) {
		bool is_given = false;

		vector_for_each(given, &parser->given)
			is_given = is_given || text_equal(*wanted, *given);
		if (!is_given) {
			error_set(parser->error, "the event needs a value for '%s'", *wanted);
			return error_remedy(parser->error, "add %s=VALUE to its terms", *wanted);
		}
	}
	return true;
}

static bool find_pmu(const char *devices, const char *pmu, uint32_t *type, struct error *error)
{
	CLEANUP(name_list_fini) name_list names = { 0 };
	size_t index;

	if (pmu_read_type(devices, pmu, type))
		return true;
	folder_list(devices, "*", &names);
	cli_choose(pmu, (const char *const *)names.items, names.count, &index, error);

	const struct error choices = *error;

	error_set(error, "this machine has no PMU '%s'", pmu);
	return error_remedy(error, "%s", choices.remedy);
}

bool pmu_terms_apply(const char *devices, const char *pmu, const char *terms,
		     struct catalog *catalog, struct perf_request *request, struct error *error)
{
	AUTO_FREE char *folder = pmu ? xasprintf("%s/%s", devices, pmu) : NULL;
	AUTO_FREE char *copy = xstrdup(terms);
	CLEANUP(term_parser_fini)
	struct term_parser parser = {
		.folder = folder, .catalog = catalog, .request = request, .error = error
	};

	if (pmu && !find_pmu(devices, pmu, &request->attr.type, error))
		return false;
	for (char *rest = copy, *term; (term = strsep(&rest, ","));)
		if (*term && !apply_term(&parser, term + strspn(term, " ")))
			return false;
	return check_all_given(&parser);
}

void pmu_events_list(const char *devices, const char *pattern, name_list *names)
{
	CLEANUP(name_list_fini) name_list pmus = { 0 };

	folder_list(devices, "*", &pmus);
	vector_for_each(pmu, &pmus) {
		AUTO_FREE char *folder = xasprintf("%s/%s/events", devices, *pmu);
		CLEANUP(name_list_fini) name_list events = { 0 };

		folder_list(folder, pattern, &events);
		vector_for_each(event, &events)
			if (!strchr(*event, '.'))
				vector_push(names, xasprintf("%s/%s/", *pmu, *event));
	}
}

void pmu_list_counting_cpus(const char *devices, uint32_t type, id_list *cpus)
{
	CLEANUP(name_list_fini) name_list pmus = { 0 };

	folder_list(devices, "*", &pmus);
	vector_for_each(pmu, &pmus) {
		AUTO_FREE char *shared = xasprintf("%s/%s/cpumask", devices, *pmu);
		AUTO_FREE char *own = xasprintf("%s/%s/cpus", devices, *pmu);
		char line[LINE_SIZE];
		struct error ignored;
		uint32_t found;

		if (pmu_read_type(devices, *pmu, &found) && found == type &&
		    type != PERF_TYPE_RAW &&
		    (file_read_line(shared, line, sizeof line) ||
		     file_read_line(own, line, sizeof line)))
			id_list_parse_cpus(line, cpus, &ignored);
	}
}
