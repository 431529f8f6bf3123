#include "unwind/stitch.h"

#include "base/clock.h"
#include "unwind/outer.h"

enum {
	LANDMARK_SPACING = 1024,
	LANDMARK_LIMIT = 16 * 1024,
	FINGERPRINT_SIZE = 64,
	AMPLE_SIGHTINGS = 32,
	FAIR_SIGHTINGS = 12,
	FEWEST_SIGHTINGS = 2,
	/* These keep live reads to a small part of the thread's time. */
	READ_PAUSE_PER_FRAME_NS = 500,
	READ_PAUSE_PER_KB_NS = 1000,
	CLOCK_TOLERANCE_MS = 5000,
	USUAL_DELAY_MS = 50,
};

/*
 * A frame that both a cut stack and a whole one would pick, whatever their depth: one that spans a
 * multiple of LANDMARK_SPACING, or was interrupted. Its rule stands for its function, so that the
 * pc may move within it.
 */
struct landmark_key {
	uint64_t sp;
	uint32_t thread;
	string_id rule;
};

/* A run is a row of sightings that agree on a landmark's callers. */
struct landmark {
	stack_id callers;
	uint32_t depth;	      /* of `callers` */
	uint32_t fingerprint; /* of the registers that its callee saved for it */
	uint32_t run;
	uint32_t sightings;
	uint32_t rivals; /* runs that were broken, since the last long one */
	bool seen_live;
	uint64_t since, until;
	uint64_t read_time; /* of a live read that no sample has confirmed yet, or 0 */
};

struct stitcher {
	struct walker *walker;
	struct catalog *catalog;
	struct key_set keys;
	VECTOR(struct landmark) landmarks;
	uint32_t epoch;
	struct outer_reader reader;
	struct stack_memo outer_memo;
};

struct stitcher *stitcher_new(struct walker *walker)
{
	struct stitcher *stitcher = xcalloc(1, sizeof *stitcher);

	stitcher->walker = walker;
	stitcher->catalog = walker->steps.catalog;
	return stitcher;
}

void stitcher_forget(struct stitcher *stitcher)
{
	key_set_fini(&stitcher->keys);
	stitcher->keys = (struct key_set){ 0 };
	stitcher->landmarks.count = 0;
	stitcher->outer_memo.links.count = 0;
	stitcher->epoch++;
}

void stitcher_free(struct stitcher *stitcher)
{
	if (!stitcher)
		return;
	key_set_fini(&stitcher->keys);
	vector_fini(&stitcher->landmarks);
	outer_reader_fini(&stitcher->reader);
	stack_memo_fini(&stitcher->outer_memo);
	free(stitcher);
}

void stitch_thread_fini(struct stitch_thread *thread)
{
	vector_fini(&thread->unconfirmed);
}

static struct landmark_key key_of(const struct sighting *sighting, const struct walk_frame *frame)
{
	return (struct landmark_key){ frame->sp, sighting->thread->serial, frame->rule };
}

static bool is_interrupted(const struct stitcher *stitcher, const struct walk_frame *frame)
{
	return !(catalog_frame(stitcher->catalog, frame->frame)->flags & FRAME_IS_RETURN);
}

static bool is_landmark(const struct stitcher *stitcher, const struct walk *walk, size_t index)
{
	const struct walk_frame *frame = &walk->frames.items[index];
	const bool is_cut = walk->end != STACK_ROOT && index == walk->last.index;
	const uint64_t end = is_cut ? walk->missing : frame[1].sp;

	return frame->sp / LANDMARK_SPACING != end / LANDMARK_SPACING ||
	       is_interrupted(stitcher, frame);
}

static uint32_t fingerprint_of(const struct stitcher *stitcher, const struct sighting *sighting,
			       const struct walk_frame *frame)
{
	const struct stack_view stack = user_stack_view(sighting->user);

	if (is_interrupted(stitcher, frame) || !stack.size ||
	    !stack_view_holds(&stack, frame->sp, 0))
		return 0;

	const size_t end = (size_t)(frame->sp - stack.address), size = MIN(end, FINGERPRINT_SIZE);

	return (uint32_t)hash_bytes(stack.bytes + end - size, size);
}

/* Notes what a landmark's callers were at some time, which ends its run if they are new. */
static uint32_t note_callers(struct stitcher *stitcher, struct landmark_key key, stack_id callers,
			     size_t depth, uint64_t time)
{
	const uint32_t id = key_set_intern(&stitcher->keys, &key, sizeof key);

	vector_extend_to(&stitcher->landmarks, (size_t)id + 1);

	struct landmark *landmark = &stitcher->landmarks.items[id];

	if (landmark->callers != callers)
		*landmark = (struct landmark){
			.callers = callers,
			.depth = (uint32_t)depth,
			.run = landmark->run + 1,
			.rivals = landmark->rivals + (landmark->run > 0),
			.since = time,
		};
	return id;
}

static void count_sighting(struct landmark *landmark, uint64_t time)
{
	landmark->until = MAX(landmark->until, time);
	if (++landmark->sightings >= AMPLE_SIGHTINGS * landmark->rivals)
		landmark->rivals = MIN(landmark->rivals, 1);
}

/* The memo holds the walk's `count` innermost frames, on top of `depth` others. */
static void learn_from_sample(struct stitcher *stitcher, const struct sighting *sighting,
			      size_t count, size_t depth)
{
	const struct walk *walk = sighting->walk;

	for (size_t i = 0; i + 1 < count && walk->frames.items[i + 1].sp; i++) {
		const struct walk_frame *frame = &walk->frames.items[i];

		if (!is_landmark(stitcher, walk, i))
			continue;

		const uint32_t id = note_callers(stitcher, key_of(sighting, frame),
						 stack_memo_callers(sighting->memo, i),
						 depth + count - 1 - i, sighting->time);

		stitcher->landmarks.items[id].fingerprint =
			fingerprint_of(stitcher, sighting, frame);
		count_sighting(&stitcher->landmarks.items[id], sighting->time);
	}
}

/* Now, on the samples' clock. That is the monotonic one, except on kernels before 4.1. */
static uint64_t now_for(uint64_t sample_time)
{
	const uint64_t now = clock_now_ns();

	return now - sample_time < CLOCK_TOLERANCE_MS * NS_PER_MS
		       ? now
		       : sample_time + USUAL_DELAY_MS * NS_PER_MS;
}

enum rivalry {
	RIVALS,
	OLD_CALL_IS_TRUE,
	NEW_CALL_IS_TRUE,
};

/*
 * A live read may come while the caller has gone on to call something else. Two sightings that
 * differ in no more than that are no rivals, if the instructions say which call was of `callee`.
 */
static enum rivalry compare_calls(const struct stitcher *stitcher, const struct arch *arch,
				  frame_id callee, stack_id old_id, stack_id new_id)
{
	const struct catalog *catalog = stitcher->catalog;
	const struct stack *old = catalog_stack(catalog, old_id),
			   *new = catalog_stack(catalog, new_id);
	const struct frame *frames[] = { catalog_frame(catalog, callee),
					 catalog_frame(catalog, old->frame),
					 catalog_frame(catalog, new->frame) };
	struct objects *objects = stitcher->walker->steps.objects;

	if (old_id == new_id || old->callers != new->callers ||
	    frames[0]->image != frames[1]->image || frames[0]->image != frames[2]->image)
		return RIVALS;

	const uint64_t start = objects_read_frame(objects, arch, frames[0]).function;
	const struct frame_code was = objects_read_frame(objects, arch, frames[1]);
	const struct frame_code is = objects_read_frame(objects, arch, frames[2]);

	if (!was.function || was.function != is.function || !was.callee || !is.callee ||
	    was.callee == is.callee)
		return RIVALS;
	if ((was.callee != start && is.callee != start) ||
	    objects_may_jump(objects, arch, frames[0]->image,
			     was.callee == start ? is.callee : was.callee, start))
		return RIVALS;
	return was.callee == start ? OLD_CALL_IS_TRUE : NEW_CALL_IS_TRUE;
}

static void note_read(struct stitcher *stitcher, const struct sighting *sighting,
		      const struct walk_frame *frame, stack_id callers, size_t depth, uint64_t now)
{
	const struct landmark_key key = key_of(sighting, frame);
	enum rivalry rivalry = RIVALS;
	uint32_t id;

	if (key_set_find(&stitcher->keys, &key, sizeof key, &id))
		rivalry = compare_calls(stitcher, sighting->subject->arch, frame->frame,
					stitcher->landmarks.items[id].callers, callers);
	if (rivalry == OLD_CALL_IS_TRUE)
		return;
	id = note_callers(stitcher, key, callers, depth, now);

	struct landmark *landmark = &stitcher->landmarks.items[id];

	landmark->rivals -= rivalry == NEW_CALL_IS_TRUE;
	if (!landmark->read_time) {
		landmark->read_time = now;
		vector_push(&sighting->thread->unconfirmed, id);
	}
}

/* A stack that is growing will soon be cut at frames that its dump still holds. */
static size_t first_in_outer_half(const struct sighting *sighting, const struct walk *walk,
				  size_t first)
{
	const uint64_t middle = sighting->user->dump_address + sighting->user->dump_size / 2;

	while (first && walk->frames.items[first - 1].sp >= middle)
		first--;
	return first;
}

static void learn_from_live_stack(struct stitcher *stitcher, const struct sighting *sighting,
				  bool is_growing)
{
	const struct walk *outer = &stitcher->reader.walk;
	size_t first;
	const bool is_whole = outer_read(&stitcher->reader, stitcher->walker, sighting->subject,
					 sighting->user, sighting->walk, &first);
	const uint64_t now = now_for(sighting->time);

	sighting->thread->next_read_time =
		sighting->time + outer->frames.count * READ_PAUSE_PER_FRAME_NS +
		stitcher->reader.bytes_read / 1024 * READ_PAUSE_PER_KB_NS;
	if (!is_whole)
		return;
	if (is_growing)
		first = first_in_outer_half(sighting, outer, first);

	const size_t count = outer->frames.count - first;

	stack_memo_intern(&stitcher->outer_memo, stitcher->catalog, 0, outer->frames.items + first,
			  count);
	for (size_t i = 0; i + 1 < count; i++)
		if (is_landmark(stitcher, outer, first + i))
			note_read(stitcher, sighting, &outer->frames.items[first + i],
				  stack_memo_callers(&stitcher->outer_memo, i), count - 1 - i, now);
}

/* Whether the frame may be on the sample's stack: in the walked part, or beyond it. */
static bool may_hold(const struct walk *walk, const struct landmark_key *key)
{
	if (walk->end == STACK_DUMP_EXHAUSTED && key->sp > walk->missing)
		return true;
	vector_for_each(frame, &walk->frames)
		if (frame->sp == key->sp && frame->rule == key->rule)
			return true;
	return false;
}

/*
 * Frames stay in memory after they return, so a live read alone could see a dead stack. It counts
 * once the thread's samples show that the frame was there before the read, and still after it.
 */
static void confirm_reads(struct stitcher *stitcher, const struct sighting *sighting)
{
	struct stitch_thread *thread = sighting->thread;
	size_t kept = 0;

	vector_for_each(id, &thread->unconfirmed) {
		struct landmark *landmark = &stitcher->landmarks.items[*id];
		const struct landmark_key *key = key_set_at(&stitcher->keys, *id, sizeof *key);
		const bool is_there = landmark->read_time && may_hold(sighting->walk, key);

		if (is_there && sighting->time < landmark->read_time) {
			thread->unconfirmed.items[kept++] = *id;
			continue;
		}
		if (is_there) {
			count_sighting(landmark, landmark->read_time);
			landmark->seen_live = true;
		}
		landmark->read_time = 0;
	}
	thread->unconfirmed.count = kept;
}

static bool find_landmark(const struct stitcher *stitcher, const struct sighting *sighting,
			  size_t index, uint32_t *id)
{
	const struct landmark_key key = key_of(sighting, &sighting->walk->frames.items[index]);

	return key_set_find(&stitcher->keys, &key, sizeof key, id);
}

/* Whether `callers` begins with the frames that the sample itself has outside the landmark. */
static bool overlap_agrees(const struct catalog *catalog, const struct walk *walk, size_t index,
			   stack_id callers)
{
	for (size_t i = index + 1; i < walk->frames.count; i++) {
		const struct stack *stack = catalog_stack(catalog, callers);
		const struct frame *theirs = catalog_frame(catalog, stack->frame);
		const struct frame *ours = catalog_frame(catalog, walk->frames.items[i].frame);

		if (theirs->image != ours->image || theirs->offset != ours->offset)
			return false;
		callers = stack->callers;
	}
	return callers != 0;
}

/* The landmark whose callers can complete the sample, at frame `*index`, or NULL. */
static const struct landmark *propose(struct stitcher *stitcher, const struct sighting *sighting,
				      size_t *index, struct claim *claim)
{
	const struct walk *walk = sighting->walk;
	uint32_t id;

	*index = walk->last.index;
	while (*index && !is_landmark(stitcher, walk, *index))
		--*index;

	bool is_known = find_landmark(stitcher, sighting, *index, &id);

	if (sighting->subject->tid && sighting->time >= sighting->thread->next_read_time &&
	    !(is_known && stitcher->landmarks.items[id].read_time)) {
		learn_from_live_stack(stitcher, sighting,
				      sighting->user->dump_address + LANDMARK_SPACING <
					      sighting->thread->sp_at_read);
		sighting->thread->sp_at_read = sighting->user->dump_address;
		is_known = find_landmark(stitcher, sighting, *index, &id);
	}
	if (!is_known)
		return NULL;

	const struct landmark *landmark = &stitcher->landmarks.items[id];
	const size_t depth = *index + 1 + landmark->depth;
	const bool is_same_call =
		landmark->seen_live || landmark->read_time ||
		landmark->fingerprint ==
			fingerprint_of(stitcher, sighting, &walk->frames.items[*index]);

	if (!is_same_call || depth > WALK_DEPTH_LIMIT ||
	    !overlap_agrees(stitcher->catalog, walk, *index, landmark->callers))
		return NULL;
	*claim = (struct claim){ (uint32_t)(depth - walk->frames.count), id, landmark->run,
				 stitcher->epoch, sighting->time };
	return landmark;
}

/* Whether a whole stack is worth learning from: one that came close to being cut is. */
static bool is_donor(const struct sighting *sighting)
{
	const struct walk *walk = sighting->walk;

	return sighting->thread->was_cut ||
	       vector_last(&walk->frames).sp - walk->frames.items[0].sp >
		       sighting->user->dump_asked / 2;
}

stack_id stitcher_add(struct stitcher *stitcher, const struct sighting *sighting,
		      struct claim *claim)
{
	const struct walk *walk = sighting->walk;
	struct stitch_thread *thread = sighting->thread;
	const struct landmark *landmark = NULL;
	size_t index;

	if (stitcher->landmarks.count > LANDMARK_LIMIT)
		stitcher_forget(stitcher);
	if (thread->epoch != stitcher->epoch)
		thread->unconfirmed.count = 0;
	thread->epoch = stitcher->epoch;
	confirm_reads(stitcher, sighting);
	if (walk->end == STACK_DUMP_EXHAUSTED) {
		thread->was_cut = true;
		landmark = propose(stitcher, sighting, &index, claim);
	}

	const size_t count = landmark ? index + 1 : walk->frames.count;
	const stack_id stack =
		stack_memo_intern(sighting->memo, stitcher->catalog,
				  landmark ? landmark->callers : 0, walk->frames.items, count);

	if (walk->end == STACK_ROOT && is_donor(sighting))
		learn_from_sample(stitcher, sighting, count, 0);
	/* With no live stack to read, a descent is followed from one stitched stack to the next. */
	else if (landmark && !sighting->subject->tid &&
		 stitcher_judge(stitcher, claim, URGENCY_FINAL) == VERDICT_HOLDS)
		learn_from_sample(stitcher, sighting, count, landmark->depth);
	return stack;
}

enum verdict stitcher_judge(const struct stitcher *stitcher, const struct claim *claim,
			    enum urgency urgency)
{
	if (claim->epoch != stitcher->epoch)
		return VERDICT_FALLS;

	const struct landmark *landmark = &stitcher->landmarks.items[claim->landmark];

	if (landmark->run != claim->run || (landmark->rivals && claim->time < landmark->since))
		return VERDICT_FALLS;
	if (landmark->sightings >= AMPLE_SIGHTINGS * MAX(landmark->rivals, 1) &&
	    landmark->until >= claim->time)
		return VERDICT_HOLDS;
	if (urgency == URGENCY_NONE)
		return VERDICT_OPEN;

	const uint32_t needed = urgency == URGENCY_DUE ? FAIR_SIGHTINGS : FEWEST_SIGHTINGS;

	return !landmark->rivals && landmark->sightings >= needed ? VERDICT_HOLDS : VERDICT_FALLS;
}
