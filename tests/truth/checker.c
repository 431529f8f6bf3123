#include "tests/truth/checker.h"

#include "base/map.h"
#include "base/text.h"
#include "tests/truth/shown.h"
#include "unwind/chains/edges.h"
#include "unwind/walk/libunwind.h"
#include "unwind/walk/walk.h"

#include <inttypes.h>
#include <stdio.h>

enum {
	STACK_SIZE_LIMIT = 8 * 1024 * 1024,
	ABOVE_FIRST_SP = 64,
	CODE_WINDOW =
		32, /* on MIPS, it takes the code that a call leads to to tell that it is none */
};

enum score {
	SCORE_RIGHT,
	SCORE_INCOMPLETE,
	SCORE_WRONG,
	SCORE_COUNT,
};

/* A call that has not returned, or an instruction that a signal interrupted. */
struct shadow {
	uint64_t pc;
	uint64_t sp;	  /* as it will be afterwards */
	bool may_move_sp; /* it left the link register alone, as a call of a shared prologue does */
};

struct checker {
	struct target *target;
	struct catalog catalog;
	struct search search;
	struct image_store *images;
	struct space *space;
	struct walker walker;
	struct edges edges;
	struct walk walk;
	const struct walk_engine *engine;
	void *engine_state;

	VECTOR(struct shadow) shadows; /* outermost first */
	bool is_unwinding;	       /* a longjmp or throw has moved sp, but not yet the pc */
	struct map call_depths;	       /* by call_key(), plus one: where a longjmp can land */
	uint64_t stack_top;
	uint8_t dump[STACK_SIZE_LIMIT]; /* all of the stack, as a held thread gives it */
	bool has_jumped;
	struct visits visits;
	struct shown shown;
	uint64_t scores[2][SCORE_COUNT];
	unsigned faults_left;
};

static uint64_t pc_of(const struct target *target)
{
	return target->registers.value[target->arch->pc];
}

static uint64_t sp_of(const struct target *target)
{
	return target->registers.value[target->arch->sp];
}

static void add_mapping(void *context, struct mapping *mapping)
{
	struct checker *checker = context;

	image_store_identify(checker->images, checker->target->pid, mapping);
	space_map(&checker->space,
		  (struct region){ mapping->start, mapping->start + mapping->length,
				   mapping->offset, mapping->image });
}

static struct frame true_frame(const struct checker *checker, size_t index)
{
	const uint64_t pc = index ? checker->shadows.items[checker->shadows.count - index].pc
				  : pc_of(checker->target);
	const struct region *region = space_find(checker->space, pc);

	return region ? (struct frame){ region_offset(region, pc), region->image }
		      : (struct frame){ pc };
}

static const struct frame *walked_frame(const struct checker *checker, size_t index)
{
	return catalog_frame(&checker->catalog, checker->walk.frames.items[index].frame);
}

/* Of a leaf's caller, a walk from sp and pc alone may know only the function. */
static bool is_start_of(const struct checker *checker, const struct frame *frame,
			struct frame truth)
{
	const struct code_point point = { .arch = checker->target->arch,
					  .image = truth.image,
					  .offset = truth.offset,
					  .is_return = true };
	struct site site;

	return checker->walk.lacks_registers && !(frame->flags & FRAME_IS_RETURN) &&
	       objects_find_site(checker->walker.cache.objects, &point, &site) &&
	       site.address - site.function_start == truth.offset - frame->offset;
}

static enum score judge(const struct checker *checker)
{
	const size_t depth = checker->shadows.count + 1, count = checker->walk.frames.count;

	if (count > depth)
		return SCORE_WRONG;
	for (size_t i = 0; i < count; i++) {
		const struct frame truth = true_frame(checker, i),
				   *frame = walked_frame(checker, i);

		if (frame->image != truth.image ||
		    (frame->offset != truth.offset &&
		     !(i == 1 && is_start_of(checker, frame, truth))))
			return SCORE_WRONG;
	}
	if (checker->walk.end != STACK_ROOT)
		return SCORE_INCOMPLETE;
	return count == depth ? SCORE_RIGHT : SCORE_WRONG;
}

static void print_frame(const struct checker *checker, struct frame frame)
{
	const string_id path = catalog_image(&checker->catalog, frame.image)->path;

	fprintf(stderr, " %s+%#" PRIx64, text_base_name(catalog_text(&checker->catalog, path)),
		frame.offset);
}

static void describe(const struct checker *checker, enum score score)
{
	fprintf(stderr, "%s, end %d:", score == SCORE_WRONG ? "wrong" : "incomplete",
		checker->walk.end);
	for (size_t i = 0; i < checker->walk.frames.count; i++)
		print_frame(checker, *walked_frame(checker, i));
	fputs("\n  truth:", stderr);
	for (size_t i = 0; i <= checker->shadows.count; i++)
		print_frame(checker, true_frame(checker, i));
	fputs("\n", stderr);
}

/* As for a thread that is blocked here. The stack may well be cut, but must not be wrong. */
static bool errs_from_sp_and_pc(struct checker *checker, const struct walk_subject *subject,
				struct user_state user)
{
	user.registers.known = REGISTER_BIT(subject->arch->sp) | REGISTER_BIT(subject->arch->pc);
	walk_begin(&checker->walk, &user, FRAME_BY_REGISTERS);
	walk_continue(&checker->walker, subject, user_stack_view(&user), &checker->walk);
	return judge(checker) == SCORE_WRONG;
}

static void check(struct checker *checker)
{
	struct target *target = checker->target;
	const uint64_t sp = sp_of(target);

	if (!space_find(checker->space, pc_of(target)))
		target->list_mappings(target, add_mapping, checker);

	const struct walk_subject subject = { target->arch, checker->space, target->pid };
	const struct user_state user = {
		.arch = target->arch->id,
		.registers = target->registers,
		.dump_address = sp,
		.dump = checker->dump,
		.dump_size = (uint32_t)target->read(
			target, sp, checker->dump,
			(size_t)MIN(checker->stack_top - sp, STACK_SIZE_LIMIT)),
	};

	walk_begin(&checker->walk, &user, FRAME_BY_REGISTERS);
	walk_continue(&checker->walker, &subject, user_stack_view(&user), &checker->walk);
	edges_cut_unproven(&checker->edges, target->arch, &checker->walk);

	enum score score = judge(checker);
	const uint32_t depth = (uint32_t)checker->shadows.count;

	if (!checker->is_unwinding)
		visits_follow(&checker->visits, checker->images, checker->space, pc_of(target),
			      depth, checker->has_jumped);
	if (score != SCORE_WRONG)
		shown_add(&checker->shown, &checker->catalog, &checker->walk, &checker->visits,
			  depth);
	if (score == SCORE_RIGHT && errs_from_sp_and_pc(checker, &subject, user))
		score = SCORE_WRONG;
	checker->scores[0][score]++;
	if (score != SCORE_RIGHT && checker->faults_left) {
		checker->faults_left--;
		describe(checker, score);
	}
	if (!checker->engine)
		return;
	walk_begin(&checker->walk, &user, FRAME_BY_REGISTERS);
	checker->engine->walk(checker->engine_state, &subject, &user, &checker->walk);
	checker->scores[1][judge(checker)]++;
}

static struct instruction next_instruction(struct target *target)
{
	uint8_t bytes[CODE_WINDOW];
	const struct code code = { bytes, target->read(target, pc_of(target), bytes, sizeof bytes),
				   pc_of(target) };
	struct instruction instruction = { 0 };

	if (!target->arch->decode(&code, code.address, target->is_thumb, &instruction))
		return (struct instruction){ 0 };
	return instruction;
}

static uint64_t call_key(struct shadow call)
{
	return hash_u64(call.pc) ^ call.sp;
}

/* Where calls push their return address, it is gone once sp is back. Elsewhere the pc tells. */
static void drop_returned(struct checker *checker, const struct instruction *done)
{
	const struct target *target = checker->target;
	const bool has_landed = checker->is_unwinding && !done->has_target &&
				(done->flow == FLOW_JUMP || done->flow == FLOW_RETURN);

	while (checker->shadows.count) {
		const struct shadow *top = &vector_last(&checker->shadows);

		if (top->may_move_sp) {
			if (pc_of(target) != top->pc)
				break;
		} else if (sp_of(target) > top->sp) {
			checker->is_unwinding = true;
		} else if (sp_of(target) < top->sp || (target->arch->link != target->arch->pc &&
						       pc_of(target) != top->pc && !has_landed)) {
			break;
		}
		checker->shadows.count--;
	}
	if (!has_landed)
		return;

	/* With its argument still pushed, setjmp's sp can be below that of a later call. */
	const uint64_t depth = map_get(&checker->call_depths,
				       call_key((struct shadow){ pc_of(target), sp_of(target) }));

	if (depth)
		checker->shadows.count = (size_t)MIN(checker->shadows.count, depth - 1);
	checker->is_unwinding = false;
}

static void enter_handler(struct checker *checker, struct shadow interrupted)
{
	struct target *target = checker->target;
	const struct arch *arch = target->arch;
	struct shadow trampoline = {
		target->registers.value[arch->link] & ~(uint64_t)arch->has_thumb, sp_of(target)
	};

	if (arch->link == arch->pc) {
		trampoline = (struct shadow){ 0, sp_of(target) + arch->word_size };
		target->read(target, sp_of(target), &trampoline.pc, arch->word_size);
	}
	vector_push(&checker->shadows, interrupted);
	vector_push(&checker->shadows, trampoline);
}

/* A call of the next instruction is how i386 code finds itself, and a real one on arm64. */
static bool has_called(const struct target *target, const struct instruction *done, uint64_t next)
{
	return done->flow == FLOW_CALL &&
	       (pc_of(target) != next ||
		(target->arch->has_link_register &&
		 (done->has_target ? done->target == next
				   : !target->arch->has_thumb && !done->conditional)));
}

static bool advance(struct checker *checker)
{
	struct target *target = checker->target;
	const struct shadow before = { pc_of(target), sp_of(target) };
	const struct instruction instruction = next_instruction(target);
	const struct shadow after = { before.pc + instruction.length, before.sp };
	const enum target_step step = target->step(target);

	if (step == TARGET_ENDED)
		return false;
	checker->has_jumped = instruction.flow == FLOW_JUMP &&
			      (!instruction.conditional || pc_of(target) != after.pc);
	if (step == TARGET_ENTERED_HANDLER) {
		enter_handler(checker, before);
	} else if (has_called(target, &instruction, after.pc)) {
		const struct arch *arch = target->arch;

		vector_push(&checker->shadows, after);
		vector_last(&checker->shadows).may_move_sp =
			arch->has_link_register &&
			arch_code_address(arch, target->registers.value[arch->link]) != after.pc;
		map_set(&checker->call_depths, call_key(after), checker->shadows.count);
	} else {
		drop_returned(checker, &instruction);
	}
	return true;
}

static void print_scores(const char *name, const uint64_t *scores)
{
	printf("%s %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", name,
	       scores[SCORE_RIGHT] + scores[SCORE_INCOMPLETE] + scores[SCORE_WRONG],
	       scores[SCORE_RIGHT], scores[SCORE_INCOMPLETE], scores[SCORE_WRONG]);
}

uint64_t checker_run(struct target *target, const struct checker_options *options)
{
	AUTO_FREE struct checker *checker = xcalloc(1, sizeof *checker);
	struct error error;

	checker->target = target;
	checker->stack_top = sp_of(target) + ABOVE_FIRST_SP;
	checker->faults_left = options->faults_shown;
	checker->space = space_new();
	catalog_init(&checker->catalog);
	checker->images = target->pid ? image_store_new_live(&checker->catalog)
				      : image_store_new(&checker->catalog, &checker->search);
	rule_cache_init(&checker->walker.cache, checker->images);
	checker->edges.images = checker->images;
	checker->engine = options->with_libunwind ? libunwind_engine(&error) : NULL;
	if (checker->engine)
		checker->engine_state =
			checker->engine->new_state(&checker->walker, checker->images);

	for (uint64_t count = 0; count < options->step_limit; count++) {
		check(checker);
		if (!advance(checker))
			break;
	}

	const struct shown_scores shown =
		shown_check(&checker->shown, &checker->catalog, options->faults_shown);

	checker->scores[0][SCORE_RIGHT] -= MIN(shown.wrong_whole, checker->scores[0][SCORE_RIGHT]);
	checker->scores[0][SCORE_INCOMPLETE] -= shown.wrong_cut;
	checker->scores[0][SCORE_WRONG] += shown.wrong_whole + shown.wrong_cut;
	print_scores("cgprof", checker->scores[0]);
	if (checker->engine) {
		print_scores("libunwind", checker->scores[1]);
		checker->engine->free_state(checker->engine_state);
	}
	shown_fini(&checker->shown);
	vector_fini(&checker->visits.open);
	vector_fini(&checker->shadows);
	map_fini(&checker->call_depths);
	edges_clear(&checker->edges);
	walk_fini(&checker->walk);
	rule_cache_fini(&checker->walker.cache);
	space_release(checker->space);
	image_store_free(checker->images);
	catalog_fini(&checker->catalog);
	return shown.restored;
}
