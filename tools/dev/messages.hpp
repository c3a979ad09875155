#include "proto/graph.pb.h"
