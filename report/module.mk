bin_PROGRAMS += cgreport
cgreport_SOURCES = report/main.c

libreport_a_SOURCES += \
	report/arguments.c report/arguments.h \
	report/call_tree.c report/call_tree.h \
	report/caller_graph.c report/caller_graph.h \
	report/change.c report/change.h \
	report/color.h \
	report/csv.c report/csv.h \
	report/destination.c report/destination.h \
	report/dispatch.c report/dispatch.h \
	report/event_plan.c report/event_plan.h \
	report/facts.c report/facts.h \
	report/feed.c report/feed.h \
	report/filter.c report/filter.h \
	report/header.c report/header.h \
	report/jit_samples.c report/jit_samples.h \
	report/json.c report/json.h \
	report/load.c report/load.h \
	report/measure.c report/measure.h \
	report/namer.c report/namer.h \
	report/not_sampled.c report/not_sampled.h \
	report/option_values.c report/option_values.h \
	report/options.c report/options.h \
	report/pack.c report/pack.h \
	report/phase.c report/phase.h \
	report/profile.c report/profile.h \
	report/quality.c report/quality.h \
	report/rows.c report/rows.h \
	report/start_up.c report/start_up.h \
	report/tally.c report/tally.h \
	report/tracks.c report/tracks.h \
	report/usage.c report/usage.h \
	report/views/brief_trees.c report/views/brief_trees.h \
	report/views/butterfly.c report/views/butterfly.h \
	report/views/columns.c report/views/columns.h \
	report/views/coverage.c report/views/coverage.h \
	report/views/diff.c report/views/diff.h \
	report/views/fields.c report/views/fields.h \
	report/views/folded.c report/views/folded.h \
	report/views/overhead.c report/views/overhead.h report/views/overhead_text.c \
	report/views/row_trees.c report/views/row_trees.h \
	report/views/summary.c report/views/summary.h \
	report/views/text_tree.c report/views/text_tree.h

EXTRA_PROGRAMS += bench/scale_generate

check_PROGRAMS += tests/report/make_recording
unit_tests += tests/report/aggregation_test tests/report/phase_test
program_tests += \
	tests/report/command_line.bats \
	tests/report/counts.bats \
	tests/report/diff.bats \
	tests/report/filters.bats \
	tests/report/header.bats \
	tests/report/privacy.bats \
	tests/report/recorded.bats \
	tests/report/table.bats \
	tests/report/weights.bats
EXTRA_DIST += tests/report/helpers.bash tests/report/programs
