/* weigh FILE [EVENT]: sums a recording up through the installed API, for tests to compare. */
#include "libsample/public/libsample.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
	struct cg_recording *recording = cg_recording_open(argv[1]);
	uint64_t samples = 0, frames = 0, whole = 0, cut = 0, not_sampled = 0;
	const struct cg_sample *sample;

	cg_recording_include_not_sampled(recording);
	while ((sample = cg_recording_next(recording))) {
		if (argc > 2 && strcmp(sample->event, argv[2]) != 0)
			continue;
		samples += sample->count;
		frames += sample->count * sample->frame_count;
		whole += sample->whole ? sample->period : 0;
		cut += sample->cut ? sample->period : 0;
		not_sampled += sample->not_sampled ? sample->period : 0;
	}

	const uint64_t tenths = whole ? 1000 * whole / (whole + cut) : 0;
	const int status = cg_recording_error(recording) != NULL;

	printf("%" PRIu64 " samples, %" PRIu64 ".%" PRIu64 "%% whole, %" PRIu64 " frames, %" PRIu64
	       " not sampled\n",
	       samples, tenths / 10, tenths % 10, frames, not_sampled);
	cg_recording_close(recording);
	return status;
}
