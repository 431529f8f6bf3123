libunwinder_a_SOURCES += \
	unwind/chains/call_chain.c unwind/chains/call_chain.h \
	unwind/chains/chain.c unwind/chains/chain.h \
	unwind/chains/edges.c unwind/chains/edges.h \
	unwind/chains/reentry.c unwind/chains/reentry.h \
	unwind/chains/skid.c unwind/chains/skid.h \
	unwind/resolver.c unwind/resolver.h \
	unwind/rules/cache.c unwind/rules/cache.h \
	unwind/rules/cfi.c unwind/rules/cfi.h \
	unwind/rules/choice.c unwind/rules/choice.h \
	unwind/rules/execute.c unwind/rules/execute.h \
	unwind/rules/expression.c unwind/rules/expression.h \
	unwind/rules/go.c unwind/rules/go.h \
	unwind/rules/object.c unwind/rules/object.h \
	unwind/rules/objects.c unwind/rules/objects.h \
	unwind/rules/plain_row.c unwind/rules/plain_row.h \
	unwind/rules/throw.c unwind/rules/throw.h \
	unwind/stage.c unwind/stage.h \
	unwind/tasks/space.c unwind/tasks/space.h \
	unwind/tasks/tasks.c unwind/tasks/tasks.h \
	unwind/walk/arguments.c unwind/walk/arguments.h \
	unwind/walk/leaf.c unwind/walk/leaf.h \
	unwind/walk/libunwind.c unwind/walk/libunwind.h \
	unwind/walk/live.c unwind/walk/live.h \
	unwind/walk/scrub.c unwind/walk/scrub.h \
	unwind/walk/stack_memo.h \
	unwind/walk/walk.c unwind/walk/walk.h

checker_sources = tests/truth/checker.c tests/truth/checker.h tests/truth/shown.c \
	tests/truth/shown.h tests/truth/target.h tests/truth/visits.c tests/truth/visits.h
traced_sources = tests/truth/traced.c tests/truth/traced.h
check_PROGRAMS += tests/truth/truth
tests_truth_truth_SOURCES = tests/truth/truth.c $(checker_sources) $(traced_sources)
EXTRA_DIST += tests/truth/programs tests/truth/run

program_tests += tests/truth/truth.bats tests/unwind/builds.bats tests/unwind/cases.bats tests/unwind/chains.bats \
	tests/unwind/stacks.bats
EXTRA_DIST += tests/unwind/profile.bash tests/unwind/programs

unit_tests += tests/unwind/space_test tests/unwind/rule_cache_test tests/unwind/tasks_test
unit_tests += tests/unwind/scrub_test tests/unwind/expression_test
check_PROGRAMS += tests/unwind/stored_words
program_tests += tests/unwind/privacy.bats
program_tests += tests/unwind/identity.bats tests/unwind/rows.bats
check_PROGRAMS += tests/unwind/both_ways tests/unwind/compare_rows
tests_unwind_both_ways_SOURCES = tests/unwind/both_ways.c tests/truth/target.h $(traced_sources)
EXTRA_PROGRAMS += bench/walk_speed bench/x86_rules
