apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1.time.example.com
spec:
  group: time.example.com
  version: v1
  groupPriorityMinimum: 100
  versionPriority: 10
  service: { namespace: kube-system, name: clocks }
