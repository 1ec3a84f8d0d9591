#include "dispatch.h"

int main(int argc, char** argv) { return shapewright::cli::run_command_line(argc, argv); }
