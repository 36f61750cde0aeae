#!/usr/bin/env bats
# The guide to a Kubernetes pool, run from its text.

load helpers/all

setup_file() {
  lab_up
  sim_up
  stock_cluster_up
}

@test "the guide's commands print what it shows" {
  run_guide "$CHECKOUT/docs/guides/kubernetes-pool.md"
}
