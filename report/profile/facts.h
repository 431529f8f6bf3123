/* Gathers what the inputs say about themselves into the profile's one set of facts. */
#pragma once

#include "report/profile/profile.h"

/* Within a file a later value replaces an earlier one, while the values of several files add up. */
struct file_facts {
	uint64_t duration;
	uint64_t user_time;
	uint64_t kernel_time;
	uint32_t part_count;
};

void facts_init(struct profile_facts *facts);
void facts_fini(struct profile_facts *facts);
void facts_note(struct file_facts *file, struct profile *profile, const struct event *event);
void facts_end_file(const struct file_facts *file, struct profile *profile);

struct loss_text {
	const char *name;  /* for programs */
	const char *cause; /* follows a count */
};

extern const struct loss_text loss_texts[LOSS_CAUSE_COUNT];

/* It names -F or -c, whichever the recording was made with. */
const char *facts_loss_remedy(const struct profile *profile, enum loss_cause cause);

/* Samples or events that were taken and then lost. Those that throttling prevented are apart. */
uint64_t facts_lost(const struct profile_facts *facts);

/* Whether anything was lost or throttled. */
bool facts_have_loss(const struct profile_facts *facts);

/* False after a loss or an input that was cut short, which makes exact counts lower bounds. */
bool facts_are_complete(const struct profile_facts *facts);
