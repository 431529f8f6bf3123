libimage_a_SOURCES += image/points/points.h
