libstream_a_SOURCES += libsample/trace.h libsample/trace_groups.c libsample/trace_groups.h
