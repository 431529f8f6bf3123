libunwinder_a_SOURCES += \
	unwind/call_chain.c unwind/call_chain.h \
	unwind/cfi.c unwind/cfi.h \
	unwind/chain.c unwind/chain.h \
	unwind/edges.c unwind/edges.h \
	unwind/execute.c unwind/execute.h \
	unwind/expression.c unwind/expression.h \
	unwind/go.c unwind/go.h \
	unwind/leaf.c unwind/leaf.h \
	unwind/libunwind.c unwind/libunwind.h \
	unwind/live.c unwind/live.h \
	unwind/object.c unwind/object.h \
	unwind/objects.c unwind/objects.h \
	unwind/plain_row.c unwind/plain_row.h \
	unwind/resolver.c unwind/resolver.h \
	unwind/rule_choice.c unwind/rule_choice.h \
	unwind/scrub.c unwind/scrub.h \
	unwind/skid.c unwind/skid.h \
	unwind/space.c unwind/space.h \
	unwind/stack_memo.h \
	unwind/stage.c unwind/stage.h \
	unwind/steps.c unwind/steps.h \
	unwind/tasks.c unwind/tasks.h \
	unwind/throw.c unwind/throw.h \
	unwind/walk.c unwind/walk.h

checker_sources = tests/truth/checker.c tests/truth/checker.h tests/truth/shown.c \
	tests/truth/shown.h tests/truth/target.h tests/truth/visits.c tests/truth/visits.h
traced_sources = tests/truth/traced.c tests/truth/traced.h
check_PROGRAMS += tests/truth/truth
tests_truth_truth_SOURCES = tests/truth/truth.c $(checker_sources) $(traced_sources)
EXTRA_DIST += tests/truth/programs tests/truth/run

program_tests += tests/truth/truth.bats tests/unwind/builds.bats tests/unwind/cases.bats \
	tests/unwind/stacks.bats
EXTRA_DIST += tests/unwind/profile.bash tests/unwind/programs

unit_tests += tests/unwind/space_test tests/unwind/steps_test tests/unwind/tasks_test
unit_tests += tests/unwind/scrub_test
check_PROGRAMS += tests/unwind/stored_words
program_tests += tests/unwind/privacy.bats
program_tests += tests/unwind/identity.bats tests/unwind/rows.bats
check_PROGRAMS += tests/unwind/both_ways tests/unwind/compare_rows
tests_unwind_both_ways_SOURCES = tests/unwind/both_ways.c tests/truth/target.h $(traced_sources)
EXTRA_PROGRAMS += bench/walk_speed bench/x86_rules
