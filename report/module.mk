libreport_a_SOURCES += \
	report/call_tree.c report/call_tree.h \
	report/caller_graph.c report/caller_graph.h \
	report/csv.c report/csv.h \
	report/header.h \
	report/json.c report/json.h \
	report/options.h \
	report/profile.c report/profile.h
