apiVersion: v2
name: vnpu-runtime
description: Whole Ascend NPUs, hardware slices and shares of a chip for the stock Kubernetes scheduler
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.26.0-0"
keywords: [ascend, npu, device-plugin]
