/* Which samples and trace events a report keeps. Texts are borrowed, and NULL means not given. */
#pragma once

#include "base/ranges.h"
#include "image/files/search.h"

#include <stdint.h>

typedef path_list text_list;

/* An empty list lets everything pass. */
struct filter_options {
	text_list comms;
	text_list dsos;
	text_list symbols;
	range_list pids;
	range_list tids;
	range_list cpus;
	range_list times;	 /* in ns, on the input's clock */
	range_list time_offsets; /* in ns after the first sample */
	range_list time_shares;	 /* in TIME_SHARE_WHOLEths of the time that the samples span */
	uint64_t min_duration;	 /* of a wait, in ns; or 0 */
	const char *event;
	const char *focus;
	const char *ignore;
	bool relative; /* 100% is what passes */
	bool keep_idle;
};

/* Whether they can leave out any sample of an event. */
static inline bool filter_options_select(const struct filter_options *options)
{
	return options->comms.count || options->dsos.count || options->symbols.count ||
	       options->pids.count || options->tids.count || options->cpus.count ||
	       options->times.count || options->time_offsets.count || options->time_shares.count ||
	       options->focus || options->ignore || options->min_duration;
}

enum {
	TIME_SHARE_WHOLE = 1000000000
};
