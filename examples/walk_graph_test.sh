#!/bin/sh
"$1" "$2" | grep "^conv .* float32\[.*, 4, 4, 2\], with 18 weights"
