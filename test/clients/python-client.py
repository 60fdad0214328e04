"""Uses the tenant in $KUBECONFIG through the official Python client, whose models refuse incomplete answers."""

import json

from kubernetes import client, config, dynamic, watch

config.load_kube_config()
core, apps = client.CoreV1Api(), client.AppsV1Api()
seen = {
    "version": client.VersionApi().get_code().minor,
    "core": client.CoreApi().get_api_versions().versions,
    "hasApps": "apps" in [group.name for group in client.ApisApi().get_api_versions().groups],
    "hasPods": "pods" in [resource.name for resource in core.get_api_resources().resources],
}

start = core.list_namespaced_config_map("default").metadata.resource_version
core.create_namespaced_config_map("default", client.V1ConfigMap(metadata=client.V1ObjectMeta(name="a"), data={"k": "1"}))
core.patch_namespaced_config_map("a", "default", {"data": {"k": "2"}})
core.delete_namespaced_config_map("a", "default")
stream = watch.Watch().stream(core.list_namespaced_config_map, "default", resource_version=start, field_selector="metadata.name=a")
seen["events"] = [[event["type"], event["object"].data["k"]] for _, event in zip(range(3), stream)]
try:
    core.read_namespaced_config_map("a", "default")
except client.ApiException as error:
    seen["missing"] = error.status

labels = {"app": "web"}
template = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "main", "image": "app"}]}}
spec = {"selector": {"matchLabels": labels}, "template": template}
apps.create_namespaced_deployment("default", {"metadata": {"name": "web"}, "spec": spec})
apps.patch_namespaced_deployment_scale("web", "default", {"spec": {"replicas": 2}})
for event in watch.Watch().stream(apps.list_namespaced_deployment, "default", timeout_seconds=60):
    if event["object"].status.available_replicas == 2:
        break
seen["pods"] = [pod.status.phase for pod in core.list_pod_for_all_namespaces().items]
seen["nodes"] = [node.metadata.name for node in core.list_node().items]

deployments = dynamic.DynamicClient(client.ApiClient()).resources.get(api_version="apps/v1", kind="Deployment")
seen["dynamic"] = deployments.get(name="web", namespace="default").spec.replicas
print(json.dumps(seen))
