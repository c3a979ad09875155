#include "tools/program.h"

int main(int argc, char** argv) { inlet::RunProgram({argv, argv + argc}); }
