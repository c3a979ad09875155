#include "absl/status/statusor.h"
