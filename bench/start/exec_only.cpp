// exec-only PROGRAM [ARGUMENT...]: the least that a wrapper around runc can do.
#include <unistd.h>

int main(int argc, char** argv) {
  if (argc > 1) execv(argv[1], argv + 1);
  return 127;
}
