exports_files([
    "LICENSE",
    "README.md",
])

# The order of packages. Cycles rule out the rest of what would break it.
package_group(
    name = "after_ops",
    packages = [
        "-//ir/...",
        "-//ops/...",
        "public",
    ],
)

package_group(
    name = "after_passes",
    packages = [
        "-//ir/...",
        "-//ops/...",
        "-//passes/...",
        "public",
    ],
)
