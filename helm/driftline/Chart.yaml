apiVersion: v2
name: driftline
description: Tells you what changed after a data pipeline run, whether it matters, and which step caused it.
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: '>=1.25.0-0'
