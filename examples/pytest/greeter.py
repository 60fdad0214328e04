"""A small kopf operator, which keeps a ConfigMap for each Greeting."""

import kopf
from kubernetes import client, config

GREETINGS = ("examples.edgeplane.dev", "v1", "greetings")


@kopf.on.create(*GREETINGS)
@kopf.on.update(*GREETINGS, field="spec.to")
def greet(body, name, namespace, spec, **_):
    text = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {"text": f"Hello, {spec['to']}"}}
    kopf.adopt(text)
    client.CoreV1Api().patch_namespaced_config_map(
        name, namespace, text, field_manager="greeter", force=True, _content_type="application/apply-patch+yaml"
    )
    kopf.info(body, reason="Greeted", message=text["data"]["text"])
    return {"configMap": name}


@kopf.on.delete(*GREETINGS)
def part(name, namespace, spec, **_):
    """kopf holds the Greeting with a finalizer until this has run."""
    farewell = {"metadata": {"name": f"{name}-farewell"}, "data": {"text": f"Goodbye, {spec['to']}"}}
    client.CoreV1Api().create_namespaced_config_map(namespace, farewell)


@kopf.on.startup()
def configure(**_):
    config.load_kube_config()
