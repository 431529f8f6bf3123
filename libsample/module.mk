libstream_a_SOURCES += \
	libsample/catalog.c libsample/catalog.h \
	libsample/chunk.h \
	libsample/event.h \
	libsample/facts.h \
	libsample/reader.h \
	libsample/source.h \
	libsample/writer.h
