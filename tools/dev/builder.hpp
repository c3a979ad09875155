#include "ops/core/builder.h"
