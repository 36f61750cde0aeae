# shellcheck shell=bash
# For the tests of vnpuctl monitor.

# Starts a command in the lab, for stop_background to stop.
background() { lab_sh '"$@" </dev/null &>>"$LAB/log/background.log" & echo $! >>/run/lab/background' "$@"; }

# It also clears the simulator's faults and the configuration.
stop_background() {
  lab_sh 'touch /run/lab/background; xargs -r kill -KILL </run/lab/background 2>/dev/null || true; rm /run/lab/background
    vnpu-sim fault clear; rm -f /etc/vnpu-runtime/config.json'
}

scrape() { lab curl -fsS --max-time 60 http://127.0.0.1:9394/metrics; }

monitor_up() {
  background vnpuctl monitor --interval 1
  wait_until scrape
}

# These print the values of the series that have this name and a label.
value_of() { grep "^$1[{ ]" | grep -F -- "${2:-}" | sed 's/.* //'; } # name [label] <page
metric() { scrape | value_of "$@"; }
metric_once() { vnpuctl monitor --once | value_of "$@"; }

# No series may repeat. Some of npu-exporter's label names are in camel case, and promtool may find nothing else.
assert_valid_page() { # page
  prints '' awk '!/^#/ { sub(/ [^ ]*$/, ""); if (seen[$0]++) print }' <<<"$1"
  prints '' sed "/^npu_container_info label names should be written in 'snake_case'/d" \
    <(promtool check metrics <<<"$1" 2>&1)
}
