/*
 * Prints each sample of a recording with its stack.
 * Build with: cc example.c $(pkg-config --cflags --libs libsample)
 */
#include <inttypes.h>
#include <libsample.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	struct cg_recording *recording = cg_recording_open(argc > 1 ? argv[1] : "cg.data");
	const struct cg_sample *sample;

	while ((sample = cg_recording_next(recording))) {
		printf("%s %" PRIu32 " %s%s\n", sample->command, sample->tid, sample->event,
		       sample->cut ? " (cut)" : "");
		for (size_t i = 0; i < sample->frame_count; i++) {
			const struct cg_frame *frame = cg_recording_frame(recording, i);

			printf("\t%s+0x%" PRIx64 " %s\n", frame->image, frame->offset,
			       frame->function);
		}
	}

	const char *error = cg_recording_error(recording);
	const char *problem = error ? error : cg_recording_warning(recording);
	const int status = error != NULL;

	if (problem)
		fprintf(stderr, "%s\n", problem);
	cg_recording_close(recording);
	return status;
}
