# shellcheck shell=bash
# The start-up file of `demo.sh --shell`.
PS1='simulated-host:\w# '
unset HISTFILE
cat <<'TEXT'

This is a simulated Ascend host with a Docker daemon of its own. Chip 0 is in share mode. Try:

  npu-smi info
  docker run --rm --runtime=ascend -e ASCEND_VISIBLE_DEVICES=2,5 demo npu-smi info
  docker run --rm --runtime=ascend -e ASCEND_VISIBLE_DEVICES=0 -e ASCEND_VNPU_MEMORY=8Gi demo npu-demo info alloc 9Gi
  vnpuctl --help
  vnpu-sim --help

"exit" ends it all. What you change in /dev, /etc, /opt, /run, /usr and /var goes with it;
/home, /root and /tmp are this machine's own.

TEXT
