/* The command line of cgrec --stat, which is perf stat's: several letters mean other things here.
 */
#pragma once

#include "record/options.h"

struct stat_options {
	struct cli *cli; /* owns the strings */
	struct target target;
	const char *const *command; /* or NULL */
	const char *remote;	    /* or NULL */
	word_list events;	    /* each a list with commas, as typed */
	unsigned detail;	    /* how often -d was given */
	bool no_events;
	bool all_user;
	bool all_kernel;
	bool no_inherit;
	bool no_scale;
	bool verbose;

	uint64_t runs;
	const char *pre; /* shell commands around each run, or NULL */
	const char *post;
	bool syncs;
	uint64_t interval_ns; /* these four are 0 unless given */
	uint64_t interval_count;
	uint64_t delay_ns;
	uint64_t duration_ns;
	bool paused;

	const char *separator; /* or NULL */
	bool per_cpu;
	bool per_thread;
	bool json;
	bool no_big_numbers;
	const char *output_path; /* or NULL for stderr */
	bool append;
};

/* CLI_DONE, CLI_ANSWERED or CLI_FAILED. Call stat_options_fini() in each case. */
enum cli_result stat_options_parse(struct stat_options *options, int argc, char *const *argv,
				   struct error *error);
void stat_options_fini(struct stat_options *options);
