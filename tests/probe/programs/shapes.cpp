// Names that need qualifying, overloads and templates.
#define OWN_FRAME __attribute__((noinline))

volatile int sink;

namespace shapes
{
struct Circle {
	OWN_FRAME int area(int scale) const;
};

struct Square {
	OWN_FRAME int area(int scale) const;
};

int Circle::area(int scale) const
{
	return sink * 3 * scale;
}

int Square::area(int scale) const
{
	return sink * scale;
}

template <class T> OWN_FRAME T twice(T value)
{
	return value + value + static_cast<T>(sink);
}

static inline int hidden(int value)
{
	sink = value;
	return sink + 1;
}
} // namespace shapes

OWN_FRAME int grow(int value)
{
	return value + sink;
}

OWN_FRAME int grow(double value)
{
	return static_cast<int>(value) - sink;
}

int main(int count, char **)
{
	sink = shapes::Circle().area(count) + shapes::Square().area(count);
	sink = shapes::twice(count) + static_cast<int>(shapes::twice(1.5 * count));
	return grow(count) + grow(0.5 * count) + shapes::hidden(count);
}
