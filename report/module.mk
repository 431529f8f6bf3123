bin_PROGRAMS += cgreport
cgreport_SOURCES = report/main.c

libreport_a_SOURCES += \
	report/cli/base_files.c report/cli/base_files.h \
	report/cli/destination.c report/cli/destination.h \
	report/cli/dispatch.c report/cli/dispatch.h \
	report/cli/fields.c report/cli/fields.h \
	report/cli/live_view.c report/cli/live_view.h \
	report/cli/option_values.c report/cli/option_values.h \
	report/cli/options.c report/cli/options.h \
	report/cli/usage.c report/cli/usage.h \
	report/format/color.h \
	report/format/csv.c report/format/csv.h \
	report/format/json.c report/format/json.h \
	report/format/name.c report/format/name.h \
	report/format/output.c report/format/output.h \
	report/format/table.c report/format/table.h \
	report/format/table_data.c report/format/table_data.h \
	report/format/table_text.c report/format/table_text.h \
	report/load/aggregator.c report/load/aggregator.h \
	report/load/arguments.c report/load/arguments.h \
	report/load/entries.c report/load/loader.h \
	report/load/event_plan.c report/load/event_plan.h \
	report/load/heap_tracker.c report/load/heap_tracker.h \
	report/load/idle_threads.c report/load/idle_threads.h \
	report/load/input_stage.c report/load/input_stage.h \
	report/load/jit_samples.c report/load/jit_samples.h \
	report/load/live.c report/load/live.h \
	report/load/latency.c report/load/latency.h \
	report/load/load.c report/load/load.h \
	report/load/pack.c report/load/pack.h \
	report/load/path_builder.c report/load/path_builder.h \
	report/load/programs.c report/load/programs.h \
	report/load/recent.c report/load/recent.h \
	report/load/stack_symbolizer.c report/load/stack_symbolizer.h \
	report/profile/call_tree.c report/profile/call_tree.h \
	report/profile/caller_graph.c report/profile/caller_graph.h \
	report/profile/change.c report/profile/change.h \
	report/profile/choice.h \
	report/profile/comparison.c report/profile/comparison.h \
	report/profile/facts.c report/profile/facts.h \
	report/profile/filter.c report/profile/filter.h report/profile/filter_options.h \
	report/profile/header.c report/profile/header.h \
	report/profile/measure.c report/profile/measure.h \
	report/profile/heap.c report/profile/heap.h \
	report/profile/heap_history.c report/profile/heap_history.h \
	report/profile/interpreters.c report/profile/interpreters.h \
	report/profile/no_samples.c report/profile/no_samples.h \
	report/profile/not_sampled.c report/profile/not_sampled.h \
	report/profile/profile.c report/profile/profile.h \
	report/profile/quality.c report/profile/quality.h \
	report/profile/rows.c report/profile/rows.h \
	report/profile/running_time.c report/profile/running_time.h \
	report/profile/single_waits.c report/profile/single_waits.h \
	report/profile/source_files.c report/profile/source_files.h \
	report/profile/start_up.c report/profile/start_up.h \
	report/profile/tracks.c report/profile/tracks.h \
	report/profile/waiter.c report/profile/waiter.h \
	report/views/brief_trees.c report/views/brief_trees.h \
	report/views/butterfly.c report/views/butterfly.h \
	report/views/coverage.c report/views/coverage.h \
	report/views/diff.c report/views/diff.h \
	report/views/event_totals.c report/views/event_totals.h \
	report/views/folded.c report/views/folded.h \
	report/views/gate.c report/views/gate.h \
	report/views/group.c report/views/group.h \
	report/views/hierarchy.c report/views/hierarchy.h \
	report/views/key_columns.c report/views/key_columns.h \
	report/views/overhead.c report/views/overhead.h report/views/overhead_text.c \
	report/views/row_trees.c report/views/row_trees.h \
	report/views/summary.c report/views/summary.h \
	report/views/text_tree.c report/views/text_tree.h

EXTRA_PROGRAMS += bench/scale_generate

check_PROGRAMS += tests/report/make_recording
unit_tests += tests/report/aggregation_test tests/report/gate_test tests/report/name_test
program_tests += \
	tests/report/processes.bats tests/report/stalls.bats \
	tests/report/command_line.bats \
	tests/report/counts.bats \
	tests/report/diff.bats \
	tests/report/filters.bats \
	tests/report/group.bats \
	tests/report/header.bats \
	tests/report/privacy.bats \
	tests/report/recorded.bats \
	tests/report/remedies.bats \
	tests/report/table.bats \
	tests/report/threads.bats \
	tests/report/trees.bats \
	tests/report/weights.bats
EXTRA_DIST += tests/report/check_trees.awk tests/report/helpers.bash tests/report/programs
program_tests += tests/project/report_parts.bats
