// Stands in for runc where only the wrapper's own time is wanted.
int main() { return 0; }
