#include "report/profile/tracks.h"

void tracks_fini(struct tracks *tracks)
{
	vector_for_each(track, &tracks->list) {
		vector_fini(&(*track)->spans);
		vector_fini(&(*track)->points);
		free(*track);
	}
	vector_fini(&tracks->list);
	string_set_fini(&tracks->strings);
}

struct track *tracks_add(struct tracks *tracks, const char *group, const char *name)
{
	struct track *track = xcalloc(1, sizeof *track);

	track->group = tracks_intern(tracks, group);
	track->name = tracks_intern(tracks, name);
	vector_push(&tracks->list, track);
	return track;
}

static int compare_spans(const void *left, const void *right)
{
	const struct track_span *a = left, *b = right;

	if (a->start != b->start)
		return COMPARE(a->start, b->start);
	if (a->depth != b->depth)
		return COMPARE(a->depth, b->depth);
	return COMPARE(a->end, b->end);
}

void tracks_sort(struct tracks *tracks)
{
	vector_for_each(track, &tracks->list)
		vector_sort(&(*track)->spans, compare_spans);
}
