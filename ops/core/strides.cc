#include "ops/core/strides.h"

#include <algorithm>
#include <cstring>

namespace inlet::core {
namespace {

// A constant width makes each memcpy one move.
template <int Width>
void CopyRun(const Run& run, const char* from, char* to) {
  const int64_t from_step = run.steps[0] * Width;
  const int64_t to_step = run.steps[1] * Width;
  for (int64_t i = 0, length = run.length; i < length; ++i) {
    std::memcpy(to + i * to_step, from + i * from_step, Width);
  }
}

}  // namespace

int64_t CountBetween(IntSpan shape, int64_t begin, int64_t end) {
  int64_t count = 1;
  for (int64_t axis = begin; axis < end; ++axis) count *= shape[axis];
  return count;
}

AroundAxis::AroundAxis(IntSpan shape, int64_t axis)
    : outer(CountBetween(shape, 0, axis)),
      size(shape[axis]),
      inner(CountBetween(shape, axis + 1, std::ssize(shape))) {}

Shape RowMajorStrides(IntSpan shape) {
  Shape strides(shape.size(), 1);
  for (int64_t axis = std::ssize(shape) - 1; axis > 0; --axis) {
    strides[axis - 1] = strides[axis] * shape[axis];
  }
  return strides;
}

Shape BroadcastStrides(IntSpan shape, IntSpan result) {
  Shape strides(result.size(), 0);
  int64_t stride = 1;
  for (size_t back = 1; back <= shape.size(); ++back) {
    const int64_t size = shape[shape.size() - back];
    if (size != 1) strides[result.size() - back] = stride;
    stride *= size;
  }
  return strides;
}

int64_t Offset(IntSpan index, IntSpan strides) {
  int64_t offset = 0;
  for (size_t axis = 0; axis < index.size(); ++axis) offset += index[axis] * strides[axis];
  return offset;
}

bool NextIndex(Shape& index, IntSpan shape) {
  for (int64_t axis = std::ssize(index) - 1; axis >= 0; --axis) {
    if (++index[axis] < shape[axis]) return true;
    index[axis] = 0;
  }
  return false;
}

void ForEachRun(IntSpan shape, absl::Span<const Shape> strides,
                absl::FunctionRef<void(const Run&)> visit) {
  if (std::ranges::find(shape, 0) != shape.end()) return;
  Run run{.length = 1, .offsets = Shape(strides.size(), 0), .steps = Shape(strides.size(), 0)};
  size_t outer = shape.size();
  for (; outer > 0; --outer) {
    const size_t axis = outer - 1;
    if (shape[axis] == 1) continue;
    bool continues = true;
    for (size_t view = 0; view < strides.size(); ++view) {
      if (run.length == 1) run.steps[view] = strides[view][axis];
      continues &= strides[view][axis] == run.steps[view] * run.length;
    }
    if (!continues) break;
    run.length *= shape[axis];
  }
  Shape index(outer, 0);
  do {
    for (size_t view = 0; view < strides.size(); ++view) {
      run.offsets[view] = Offset(index, strides[view]);
    }
    visit(run);
    run.position += run.length;
  } while (NextIndex(index, shape));
}

void CopyStrided(IntSpan shape, DType dtype, const char* from, const Shape& from_strides, char* to,
                 const Shape& to_strides) {
  const int64_t width = ByteSize(dtype);
  ForEachRun(shape, {from_strides, to_strides}, [&](const Run& run) {
    const char* source = from + run.offsets[0] * width;
    char* target = to + run.offsets[1] * width;
    if (run.steps[0] == 1 && run.steps[1] == 1)
      return CopyElements(dtype, source, run.length, target);
    if (dtype == DType::kString) {
      for (int64_t i = 0; i < run.length; ++i) {
        CopyElements(dtype, source + i * run.steps[0] * width, 1,
                     target + i * run.steps[1] * width);
      }
      return;
    }
    switch (width) {
      case 1:
        return CopyRun<1>(run, source, target);
      case 2:
        return CopyRun<2>(run, source, target);
      case 4:
        return CopyRun<4>(run, source, target);
      case 8:
        return CopyRun<8>(run, source, target);
      default:
        return CopyRun<16>(run, source, target);
    }
  });
}

}  // namespace inlet::core
