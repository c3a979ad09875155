#!/usr/bin/env bash
# The pages on operators must be what the registries give.
status=0
for page in level=tf:operators level=core:core level=host:host format=keras:keras-layers format=tflite:tflite-operators; do
  flags="--${page%:*} --emit=markdown"
  file="docs/${page#*:}.md"
  tools/inlet ops $flags | diff "$file" - && continue
  echo "$file is stale. Run: ./bazelw run //tools:inlet -- ops $flags --out=$file"
  status=1
done
if ! ops/composite/page | diff docs/composites.md -; then
  echo "docs/composites.md is stale. Run: ./bazelw run //ops/composite:page > docs/composites.md"
  status=1
fi
exit $status
