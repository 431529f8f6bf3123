libimage_a_SOURCES += \
	image/points/body.c image/points/body.h \
	image/points/calls.c image/points/calls.h \
	image/points/describe.c image/points/describe.h \
	image/points/entry.c image/points/entry.h \
	image/points/excerpt.c image/points/excerpt.h \
	image/points/function.c image/points/function.h \
	image/points/matching.c image/points/matching.h \
	image/points/once.c image/points/once.h \
	image/points/points.c image/points/points.h \
	image/points/query.c image/points/query.h \
	image/points/query_lines.c \
	image/points/routine.c image/points/routine.h \
	image/points/spec.c image/points/spec.h \
	image/points/statements.c image/points/statements.h \
	image/points/survey.c image/points/survey.h
