/*
 * What happened over time, in a form that says nothing of its subject: named tracks of spans or
 * of counter values. Trace analyses and function graphs fill it; the web page and the Chrome
 * export draw it. All zero is empty. Times are in ns, on the trace's own clock.
 */
#pragma once

#include "base/string_set.h"

enum {
	TRACK_VALUE_DECIMALS = 2, /* as many as views keep of a point's value */
};

/* Picks a span's colour. */
enum span_tone {
	TONE_BY_NAME, /* a function or a thread: equal names get equal colours */
	TONE_RUNNING,
	TONE_RUNNABLE,
	TONE_BLOCKED,
	TONE_KERNEL,
	TONE_INTERRUPT,
	TONE_IO,
	TONE_IDLE,
	TONE_UNKNOWN,
};

/* For a timestamp or duration that the trace does not give. */
#define SPAN_TIME_UNKNOWN UINT64_MAX

/* Which ends of a span --time has cut off. */
enum span_cut {
	SPAN_CUT_AT_START = 1 << 0,
	SPAN_CUT_AT_END = 1 << 1,
};

/* What positions and widths mean. */
enum track_axis {
	AXIS_TIME,	/* the trace's clock */
	AXIS_DURATIONS, /* no timestamps: calls lie end to end from 0, at their true widths */
	AXIS_ORDER,	/* no durations either: widths only show nesting, and are no times */
};

struct track_span {
	/* Where it is drawn. A view shows `timestamp` and `duration` as its figures, never these.
	 */
	uint64_t start;
	uint64_t end;	    /* never before `start` */
	uint64_t timestamp; /* of its start, as the trace gives it; or SPAN_TIME_UNKNOWN */
	uint64_t duration;  /* all of it, even if it is cut; or SPAN_TIME_UNKNOWN */
	string_id name;	    /* in the tracks' own strings */
	string_id detail;   /* a remark, such as "still open at the end", or 0 */
	uint32_t depth;	    /* 0, or how many spans of the track enclose this one */
	uint16_t tone;	    /* enum span_tone */
	uint16_t cut;	    /* enum span_cut */
};

/* The value holds until the next point. */
struct track_point {
	uint64_t time;
	double value;
};

/* Holds spans or points, not both. */
struct track {
	string_id group; /* "CPUs", "Threads": groups are drawn in order of first appearance */
	string_id name;
	string_id unit; /* of the points: "bytes", "pages", "kHz" */
	/* In any order. Those of one depth do not overlap. */
	VECTOR(struct track_span) spans;
	VECTOR(struct track_point) points; /* in time order */
};

struct tracks {
	enum track_axis axis;
	struct string_set strings;
	VECTOR(struct track *) list;
};

void tracks_fini(struct tracks *tracks);

/* A new, empty track, which lives as long as `tracks`. */
struct track *tracks_add(struct tracks *tracks, const char *group, const char *name);

/* Puts each track's spans in order of start, and the outer one first where two start together. */
void tracks_sort(struct tracks *tracks);

static inline string_id tracks_intern(struct tracks *tracks, const char *text)
{
	return string_set_intern(&tracks->strings, text);
}

static inline const char *tracks_text(const struct tracks *tracks, string_id id)
{
	return string_set_text(&tracks->strings, id);
}
