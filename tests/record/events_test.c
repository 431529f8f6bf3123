#include "base/text.h"
#include "record/perf/event_list.h"
#include "record/perf/pmu_events.h"
#include "tests/support/unit.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

static char devices[] = "/tmp/cgprof-pmus-XXXXXX";

static int make_devices(void **state)
{
	static const char *const files[][2] = {
		{ "core/type", "8" },
		{ "core/format/event", "config:0-7,32-35" },
		{ "core/format/umask", "config:8-15" },
		{ "core/format/inv", "config:23" },
		{ "core/format/ldlat", "config1:0-15" },
		{ "core/format/wide", "config3:0-3" },
		{ "core/events/loads", "event=0xcd,umask=0x1,ldlat=3" },
		{ "core/events/open", "event=0x2,umask=?" },
		{ "shared/type", "20" },
		{ "shared/cpumask", "0,4" },
		{ "shared/format/event", "config:0-7" },
		{ "shared/events/energy", "event=0x02" },
		{ "shared/events/energy.scale", "2.5e-1" },
		{ "shared/events/energy.unit", "Joules" },
	};

	(void)state;
	assert_non_null(mkdtemp(devices));
	for (size_t i = 0; i < ARRAY_COUNT(files); i++) {
		AUTO_FREE char *path = xasprintf("%s/%s", devices, files[i][0]);

		for (char *slash = path + sizeof devices; (slash = strchr(slash, '/'));
		     *slash++ = '/') {
			*slash = '\0';
			mkdir(path, 0700);
		}

		FILE *file = fopen(path, "w");

		fprintf(file, "%s\n", files[i][1]);
		fclose(file);
	}
	return 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	(void)status, (void)kind, (void)walk;
	return remove(path);
}

static int remove_devices(void **state)
{
	(void)state;
	return nftw(devices, remove_entry, 4, FTW_DEPTH);
}

/* The encoding as text, or the cause of the refusal. */
static void check_terms(const char *pmu, const char *terms, const char *expected)
{
	CLEANUP(catalog_fini) struct catalog catalog;
	struct perf_request request = { 0 };
	struct error error;

	catalog_init(&catalog);

	AUTO_FREE char *text =
		pmu_terms_apply(devices, pmu, terms, &catalog, &request, &error)
			? xasprintf("%u %llx %llx %g%s", request.attr.type,
				    (unsigned long long)request.attr.config,
				    (unsigned long long)request.attr.config1, request.scale,
				    catalog_text(&catalog, request.unit))
			: xstrdup(error.cause);

	assert_string_equal(text, expected);
}

TEST(terms_fill_the_bits_that_their_format_names)
{
	check_terms("core", "event=0x1c2,umask=16,inv", "8 1008010c2 0 0");
	check_terms("core", "loads,ldlat=30", "8 1cd 1e 0");
	check_terms("core", "open,umask=010", "8 a02 0 0");
	check_terms("core", "config=0xffffffffffffffff,umask=0", "8 ffffffffffff00ff 0 0");
	check_terms("shared", "energy", "20 2 0 0.25Joules");
}

TEST(a_term_that_cannot_be_honoured_is_refused)
{
	check_terms("core", "event=0x1000", "event: the value does not fit in 12 bits");
	check_terms("core", "event=-1", "event: '-1' is not a number of 64 bits");
	check_terms("core", "event=c2", "event: 'c2' is not a number of 64 bits");
	check_terms("core", "config=0x10000000000000000",
		    "config: '0x10000000000000000' is not a number of 64 bits");
	check_terms("core", "wide=1", "wide: it is kept in config3, which cgrec cannot set");
	check_terms("core", "open", "the event needs a value for 'umask'");
	check_terms("core", "period=0", "period must be above zero");
	check_terms("shared", "energy.unit", "unknown term 'energy.unit'");
	check_terms("cpu", "event=1", "this machine has no PMU 'cpu'");
}

TEST(a_shared_pmu_counts_on_the_cpus_of_its_mask)
{
	CLEANUP(vector_fini) id_list cpus = { 0 };

	pmu_list_counting_cpus(devices, 8, &cpus);
	assert_int_equal(cpus.count, 0);
	pmu_list_counting_cpus(devices, 20, &cpus);
	assert_int_equal(cpus.count, 2);
	assert_true(id_list_has(&cpus, 4));
}

static void check_list(const char *list, const char *expected)
{
	CLEANUP(event_list_fini) event_name_list events = { 0 };
	CLEANUP(buffer_fini) struct buffer text = { 0 };
	struct error error;

	if (event_list_parse(list, &events, &error))
		vector_for_each(event, &events)
			buffer_printf(&text, "%u=%s ", event->group, event->name);
	assert_string_equal(buffer_text(&text), expected);
}

TEST(a_list_splits_outside_terms_and_groups_share_modifiers)
{
	check_list("a,p/x=1,y/k,b", "0=a 0=p/x=1,y/k 0=b ");
	check_list("{a,b:p,p/x,y/}:u,c,{d, e}", "1=a:u 1=b:pu 1=p/x,y/u 0=c 5=d 5=e ");
	check_list("{a,b", "");
	check_list("a}", "");
	check_list("{a,{b}}", "");
	check_list("{a}b", "");
}

TEST(any_text_is_parsed_or_refused)
{
	static const char *const parts[] = { "{",     "}",     ",",  "/", ":", "=", "u",
					     "event", "loads", "0x", "9", " ", "?", "name" };
	uint64_t seed = 1;

	for (int round = 0; round < 2000; round++) {
		CLEANUP(event_list_fini) event_name_list events = { 0 };
		CLEANUP(buffer_fini) struct buffer text = { 0 };
		CLEANUP(catalog_fini) struct catalog catalog;
		struct perf_request request = { 0 };
		struct error error = { 0 };

		catalog_init(&catalog);
		for (uint32_t count = random_below(&seed, 9); count; count--)
			buffer_append_text(&text, parts[random_below(&seed, ARRAY_COUNT(parts))]);
		assert_true(event_list_parse(buffer_text(&text), &events, &error)
				    ? events.count > 0
				    : *error.cause != 0);
		*error.cause = '\0';
		assert_true(pmu_terms_apply(devices, "core", buffer_text(&text), &catalog, &request,
					    &error)
				    ? request.attr.type == 8
				    : *error.cause != 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(terms_fill_the_bits_that_their_format_names),
		cmocka_unit_test(a_term_that_cannot_be_honoured_is_refused),
		cmocka_unit_test(a_shared_pmu_counts_on_the_cpus_of_its_mask),
		cmocka_unit_test(a_list_splits_outside_terms_and_groups_share_modifiers),
		cmocka_unit_test(any_text_is_parsed_or_refused),
	};

	return cmocka_run_group_tests(tests, make_devices, remove_devices);
}
